# frozen_string_literal: true

require "test_helper"

class CursorIdeTest < HomeTest
  include Conversations
  include Databases

  USER = "#{CURSOR_IDE}/User".freeze
  TABLES = %w[ItemTable cursorDiskKV].map { |name| "CREATE TABLE #{name} (key TEXT UNIQUE, value BLOB);" }.join

  def test_the_headers_give_the_order
    headers = %w[b missing mapped a].map { |id| { bubbleId: id, createdAt: iso(1) } }
    build(composer("s1", fullConversationHeadersOnly: headers, text: "Draft",
                         conversationMap: { mapped: reply("Mapped") }),
          value("bubbleId:s1:a", reply("Last")), value("bubbleId:s1:b", typed("First", createdAt: iso(5))),
          value("bubbleId:s1:discarded", typed("Discarded")))
    log = healthy(:cursor_ide)

    assert_equal [[:user, "First"], [:assistant, "Mapped"], [:assistant, "Last"]], dialogue(log)
    assert_equal [moment(5), moment(1), moment(1)], log.messages.map(&:at)
  end

  def test_tools_and_their_failures
    tools = [{ tool: 5, rawArgs: "", params: '{"a":1}', status: "completed", result: "ok" },
             { name: "ls", rawArgs: "{}", status: "error", error: '{"modelVisibleErrorMessage":"denied"}' },
             { name: "sh", status: "completed", result: '{"exitCodeV2":1}' }, { name: "rm", userDecision: "rejected" },
             { name: "wait", status: "loading" }, { additionalData: {} }]
    build(chat("s1", tools.map.with_index do |call, index|
                       reply("", toolFormerData: { toolCallId: "c#{index}", **call })
                     end))
    log = healthy(:cursor_ide)

    assert_equal [%w[read_file ls sh rm wait], '{"a":1}'], [calls(log).map(&:first), calls(log).first.last]
    assert_equal [["c0", "ok", false], ["c1", "denied", true], ["c2", '{"exitCodeV2":1}', true], ["c3", "", true]],
                 results(log)
  end

  def test_a_prompt_names_the_model_of_its_turn_and_auto_is_no_model
    build(chat("s1", [typed("One", modelInfo: { modelName: "named" }), reply("", thinking: { text: "Look" }),
                      typed("Two", modelInfo: { modelName: "default" }, isSimulatedMsg: true), reply("Done")]))
    log = healthy(:cursor_ide)

    assert_equal [%w[One], %w[Look], [nil, "named", nil, nil]], [prompts(log), thoughts(log), log.messages.map(&:model)]
  end

  def test_each_summary_is_one_compaction
    summary = { summary: "All" }
    build(chat("s1", [reply("A", conversationSummary: summary), reply("B", conversationSummary: JSON.generate(summary)),
                      reply("C", cachedConversationSummary: { summary: "Unused" }), reply("", capabilityType: 22),
                      reply("", capabilityType: 22, summarizationAborted: true)]))
    log = healthy(:cursor_ide)

    assert_equal [%w[A B C], 2], [texts(log), log.compactions.size]
  end

  def test_zeros_are_unrecorded_and_lookalikes_both_count
    build(chat("zero", [reply("A", tokenCount: { inputTokens: 0, outputTokens: 0 })], contextTokensUsed: 900),
          *%w[a b].map do |id|
            chat(id, [reply("A", tokenCount: { inputTokens: 100, outputTokens: 5 })],
                 usageData: { m: { costInCents: 50 } })
          end)
    spent = healthy(:cursor_ide, "a").usage

    assert_nil healthy(:cursor_ide, "zero").usage
    assert_equal [[100, 5, nil, nil, nil], 0.5, { "m" => 200 }], [buckets(spent), spent.cost, input_by(:model)]
  end

  def test_a_duplicated_chat_counts_its_tokens_once
    bubble = reply("A", bubbleId: thread_id(1), tokenCount: { inputTokens: 100 })
    build(*%w[a b].map { |id| composer(id, conversation: [bubble]) })

    assert_equal 100, total_input
  end

  def test_inline_bubbles_find_their_calls
    calls = JSON.generate({ b1: { name: "ls", toolCallId: "c1", status: "completed", result: "ok" } })
    build(composer("s1", conversation: [typed("Hello"), reply("", bubbleId: "b1")],
                         capabilities: [{ type: 15, data: { bubbleDataMap: calls } }]))
    log = healthy(:cursor_ide)

    assert_equal [%w[Hello], [["c1", "ok", false]]], [prompts(log), results(log)]
  end

  def test_the_oldest_chat_panel
    tabs = [{ tabId: "t1", chatTitle: "Old", bubbles: [{ type: "user", text: "Hello" },
                                                       { type: "ai", rawText: "Done" }] },
            { tabId: "empty", bubbles: [{ type: "user" }] }]
    write_workspace("w1", PROJECT, "workbench.panel.aichat.view.aichat.chatdata" => { tabs: })
    log = healthy(:cursor_ide)

    assert_equal [%w[t1], [[:user, "Hello"], [:assistant, "Done"]]], [ids(:cursor_ide), dialogue(log)]
    assert_equal ["Old", PROJECT], [log.session.title, log.session.project_path]
  end

  def test_every_source_of_a_project
    write_workspace("w1", "/srv/by%20id")
    write_workspace("w2", "/srv/listed", "composer.composerData" => { allComposers: [{ composerId: "d" }] })
    header = { composerId: "b", workspaceIdentifier: { uri: { path: "/srv/header" } } }
    build(composer("a", workspaceIdentifier: { uri: { fsPath: "/srv/own" } }), *%w[b c d f].map { |id| composer(id) },
          insert("ItemTable", key: "composer.composerHeaders", value: { allComposers: [header] }),
          "CREATE TABLE composerHeaders (composerId, workspaceId);",
          insert("composerHeaders", composerId: "c", workspaceId: "w1"),
          chat("e", [typed("Hello", workspaceProjectDir: "/srv/hint")]))

    assert_equal ["/srv/own", "/srv/header", "/srv/by id", "/srv/listed", "/srv/hint", nil],
                 sessions(:cursor_ide).sort_by(&:id).map(&:project_path)
  end

  def test_subagents_and_titles
    build(composer("s1", name: "Named", subagentComposerIds: %w[child]),
          chat("child", [typed("Task")], subagentInfo: {}))
    child, = healthy(:cursor_ide, "s1").subagents

    assert_equal %w[Task Named], sessions(:cursor_ide).sort_by(&:id).map(&:title)
    assert_equal ["s1", nil], sessions(:cursor_ide).sort_by(&:id).map(&:parent_id)
    assert_equal [%w[Task], []], [texts(child), prompts(child)]
  end

  def test_empty_and_damaged_chats_stay_listed
    build(composer("empty"), value("composerData:null", nil), value("composerData:broken", "{"))

    assert_equal %w[broken empty null], ids(:cursor_ide)
    assert_empty healthy(:cursor_ide, "empty").messages
    refute_empty reader(:cursor_ide, "broken").tap(&:messages).warnings
  end

  private

  def build(*statements) = sql("#{USER}/globalStorage/state.vscdb", TABLES + statements.join)
  def value(key, value) = insert("cursorDiskKV", key:, value:)
  def composer(id, **fields) = value("composerData:#{id}", { composerId: id, createdAt: millis(0), **fields })
  def typed(text, **more) = { type: 1, text:, **more }
  def reply(text, **more) = { type: 2, text:, **more }

  def chat(id, bubbles, **fields)
    composer(id, fullConversationHeadersOnly: bubbles.each_index.map { |index| { bubbleId: "b#{index}" } }, **fields) +
      bubbles.map.with_index { |bubble, index| value("bubbleId:#{id}:b#{index}", bubble) }.join
  end

  def write_workspace(id, folder, items = {})
    write_json("#{USER}/workspaceStorage/#{id}/workspace.json", { folder: "file://#{folder}" })
    rows = items.map { |key, value| insert("ItemTable", key:, value:) }
    sql("#{USER}/workspaceStorage/#{id}/state.vscdb", TABLES + rows.join)
  end
end
