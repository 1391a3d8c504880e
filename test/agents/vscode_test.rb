# frozen_string_literal: true

require "test_helper"

class VscodeTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets

  USER = "#{Homes.application(".config/Code")}/User".freeze
  WINDOW = "#{USER}/workspaceStorage/w1".freeze
  FENCE = { value: "\n```\n" }.freeze

  def test_each_kind_of_edit
    write_log([turn("One", ["a"], customTitle: "Not the session's"), turn("Undone")],
              { kind: 2, k: ["requests"], i: 1 }, { kind: 2, k: ["requests"], v: [turn("Two").except(:response)] },
              { kind: 2, k: ["requests", 1, "response"], v: [{ value: "b" }, { value: "cut" }] },
              { kind: 2, k: ["requests", 1, "response"], i: 1, v: [{ value: "c" }] },
              { kind: 1, k: ["requests", 0, "message", "text"], v: "First" },
              { kind: 1, k: ["requests", 0, "isSystemInitiated"], v: true },
              { kind: 1, k: ["requests", 0, "isSystemInitiated"] },
              { kind: 1, k: ["customTitle"], v: "Gone" }, { kind: 3, k: ["customTitle"] },
              { kind: 2, k: ["pendingRequests"], v: [turn("Queued")] })
    log = healthy(:vscode)
    assert_equal [%w[First a Two bc], %w[First Two]], [texts(log), prompts(log)]
    assert_equal ["First", moment(0), nil], [log.session.title, log.session.started_at, log.resume_command]
  end

  def test_a_lost_line_moves_no_reply_to_another_turn
    write_log([], "junk\n", { kind: 1, k: ["requests", 0, "response"], v: ["to the lost"] },
              { kind: 2, k: ["requests"], v: [turn("Two")] }, { kind: 1, k: ["requests", 1, "response"], v: ["b"] },
              { kind: 1, k: ["requests", 10**15], v: {} }, { kind: 9 })
    log = reader(:vscode)
    assert_equal [[:assistant, "to the lost"], [:user, "Two"], [:assistant, "b"], [:unknown, ""]], dialogue(log)
    assert_equal([2, 3, 6, 7], log.warnings.map { _1[/\d+/].to_i })
  end

  def test_what_the_editor_sent_is_no_prompt
    marks = %i[isSystemInitiated hiddenFromTranscript requestHiddenFromTranscript].map { { _1 => true } }
    attached = { variables: [{ kind: "file", name: "a.rb", value: { path: "/srv/a.rb" } }, { kind: "image" }] }
    write_log([*[*marks, { confirmation: "Continue" }].map { turn("Sent", **_1) },
               turn("Typed", variableData: attached), { message: "Old", response: "Plain" }])
    log = healthy(:vscode)
    assert_equal [%w[Typed Old], [%w[file /srv/a.rb]], 1], [prompts(log), others(log), parts(log, :image).size]
    assert_equal "Plain", texts(log).last
  end

  def test_a_turn_without_rounds
    write_log([turn("Go", [{ value: "See " }, { kind: "inlineReference", inlineReference: { path: "/srv/a.rb" } },
                           { kind: "progressMessage" }, { value: "." }, shown("copilot_replaceString", "c1"), FENCE,
                           { kind: "textEditGroup", uri: { path: "/c:/a.rb" } }, FENCE,
                           shown("copilot_applyPatch", "c2"),
                           { kind: "workspaceEdit",
                             edits: [{ oldResource: { path: "/a" }, newResource: { path: "/b" } }] },
                           { value: "Done" }])])
    log = healthy(:vscode)
    assert_equal [[:user, "Go"], [:assistant, "See `a.rb`."], [:tool, ""], [:assistant, "Done"]], dialogue(log)
    assert_equal [[:ok, ['c:\a.rb']], [:ok, %w[/a /b]]], log.tool_calls.map { [_1.status, _1.files] }
  end

  def test_an_edit_without_a_tool_and_an_unknown_part
    write_log([turn("Go", [{ kind: "externalEdit", uri: { path: "/a" } }, { kind: "hologram" }])])
    log = reader(:vscode)
    assert_equal [[%w[edit /a], [nil, nil]], []], [others(log), calls(log)]
    assert_match(/response part "hologram"/, log.warnings.join)
  end

  def test_how_displayed_calls_ended
    refused = [false, { type: 0 }, { type: 5 }].map.with_index { |it, n| shown("t", "r#{n}", isConfirmed: it) }
    failed = shown("mcp_x", "f", resultDetails: { input: '{"a":1}', output: [{ value: "bad" }], isError: true })
    write_log([turn("Go", [*refused, failed, terminal("e", 2), shown("t", "u")], modelState: { value: 2 })])
    found = healthy(:vscode).tool_calls.to_a

    assert_equal %i[denied denied denied failed failed unanswered], found.map(&:status)
    assert_equal ["make", 2, 0.25, "out"], [found[4].command, found[4].exit_code, found[4].duration, found[4].output]
    assert_equal ["bad", '{"a":1}'], [found[3].output, calls(reader(:vscode))[3].last]
  end

  def test_an_older_displayed_call_is_found_by_its_place
    asked = %w[a b].map { { id: "#{_1}__vscode-1", name: "run_in_terminal", arguments: '{"command":"make"}' } }
    tree = { node: { children: [{ text: "x" }, { children: [{ text: "y" }, { text: "z", lineBreakBefore: true }] }] } }
    metadata = { toolCallRounds: [{ toolCalls: asked }],
                 toolCallResults: asked.to_h { [_1[:id], { content: [{ value: tree }] }] } }
    write_log([turn("Both", [terminal("u1", 0), terminal("u2", 1)], result: { metadata: }),
               turn("One", [terminal("u3", 1)], result: { metadata: })])
    assert_equal [["a", "xy\nz", false], ["b", "xy\nz", true], ["a", "xy\nz", false], ["b", "xy\nz", false]],
                 results(healthy(:vscode))
  end

  def test_one_call_that_edits_several_files
    replacements = %w[/a /b].map { { filePath: _1, oldString: "1", newString: "2" } }
    asked = { id: "c", name: "multi_replace_string_in_file", arguments: JSON.generate(replacements:) }
    metadata = { toolCallRounds: [{ toolCalls: [asked] }], toolCallResults: { c: {} } }
    write_log([turn("Go", result: { metadata: })])
    call = healthy(:vscode).tool_calls.first
    assert_equal [%w[/a /b], true], [call.files, call.diff.include?("+2")]
  end

  def test_subagents_have_their_own_calls_and_edits
    task = ->(id) { shown("runSubagent", id, toolSpecificData: { kind: "subagent", prompt: "Do", result: "Did" }) }
    write_log([turn("Go", [task.call("a"), shown("copilot_createFile", "c1", subAgentInvocationId: "a"), FENCE,
                           { kind: "textEditGroup", uri: { path: "/new" } }, FENCE, task.call("b"),
                           shown("copilot_readFile", "c2", fromSubAgent: true), { value: "Done" }])])
    log = healthy(:vscode)

    assert_equal [%w[a b], %w[s1/a s1/b]], [log.tool_calls.map(&:id), subagent_ids(log)]
    assert_equal([[["c1", %w[/new]]], [["c2", []]]], log.subagents.map { |it| it.tool_calls.map { [_1.id, _1.files] } })
    assert_equal [["Do", "", "", "Did"], []], [texts(log.subagents.first), prompts(log.subagents.first)]
    child = log.subagents.first.tap { write_log([]) }
    assert_equal [[], true], [child.messages, child.warnings.any?(/no subagent a/)]
  end

  def test_a_summary_counts_once_and_a_failure_is_shown
    summary = { toolCallRoundId: "r", text: "So far" }
    write_log([turn("A", result: { metadata: { summary: } }),
               turn("B", result: { metadata: { summary:, summaries: [summary, { text: "More" }] } })])
    assert_equal 2, healthy(:vscode).compactions.size
    write_log([turn("A", result: { errorDetails: { message: "Quota spent" } })])
    assert_provider_error(:vscode, "Quota spent")
  end

  def test_only_one_source_of_counts_is_taken
    last = { metadata: { promptTokens: 7, outputTokens: 1, resolvedModel: "real" } }
    totals = [{ model: "big", inputTokens: 100, cachedTokens: 60, outputTokens: 9 }, { model: "small", inputTokens: 5 }]
    write_log([turn("A", ["a"], promptTokens: 10, completionTokens: 4, result: last, modelId: "copilot/auto"),
               turn("B", ["b"], result: last, modelId: "copilot/m", copilotCredits: 3),
               turn("C", ["c"], result: { usage: { promptTokens: 2, completionTokens: 2 } }, modelId: "copilot/m"),
               turn("D", ["d"], promptTokens: 999, completionTokens: 999, modelTotals: totals)])
    assert_equal [64, 16, 60, nil, nil], buckets(healthy(:vscode).usage)
    assert_equal({ "real" => 10, "m" => 9, "big" => 40, "small" => 5 }, input_by(:model))
  end

  def test_a_request_that_two_sessions_have_counts_once
    shared = turn("A", promptTokens: 10)
    write_log([shared])
    write_log([shared, turn("B", promptTokens: 1)], name: "#{WINDOW}/chatSessions/fork.jsonl")
    assert_equal 11, total_input
  end

  def test_of_several_files_with_one_id_the_current_is_read_and_all_are_scanned
    older = write_log([turn("Older")], name: "#{USER}/globalStorage/emptyWindowChatSessions/s1.jsonl")
    File.utime(moment(0), moment(0), older)
    File.utime(moment(5), moment(5), write_log([turn("Current")]))
    write_json("#{WINDOW}/chatSessions/s1.json", state([turn(fake_token)]))
    write_json("#{USER}/globalStorage/transferredChatSessions/s2.json", state([turn(fake_token)]))

    assert_equal [%w[s1], %w[Current], 2], [ids(:vscode), said, Sessions.secrets(env:).count]
    archive
    empty_home
    assert_equal %w[Current], said(homes: vault)
  end

  def test_the_project
    write_log([])
    notes = [{ folder: "file:///c%3A/shop" }, { folder: "vscode-remote://wsl%2Bubuntu/srv" },
             { workspace: "file:///srv/all.code-workspace" }]
    found = notes.map { |note| write_json("#{WINDOW}/workspace.json", note) && sessions(:vscode).first.project_path }
    assert_equal %w[c:/shop /srv /srv/all.code-workspace], found
    write_log([], { kind: 1, k: ["workingDirectory"], v: "file:///srv/tree" })
    assert_equal "/srv/tree", sessions(:vscode).first.project_path
  end

  def test_every_edition_is_read_and_keeps_its_place_in_an_archive
    ["Code", "Code - Insiders", "VSCodium"].each_with_index do |edition, index|
      folder = "#{Homes.application(".config/#{edition}")}/User/workspaceStorage/w1/chatSessions"
      ["s#{index}", "all"].each { |id| write_log([turn(edition)], name: "#{folder}/#{id}.jsonl") }
    end
    assert_equal [%w[all s0 s1 s2], 4], [ids(:vscode), archive.copies.size]
    assert_empty archive.copies
    FileUtils.rm_r(path(File.dirname(USER)))
    assert_equal %w[all s1 s2], ids(:vscode)
    empty_home
    assert_equal %w[all s0 s1 s2], Sessions.list(env:, homes: vault).map(&:id).sort
  end

  def test_variables_move_the_store
    write_log([], name: "apps/VSCodium/User/workspaceStorage/no-workspace/chatSessions/moved.jsonl")
    write_log([], name: "stick/user-data/User/globalStorage/emptyWindowChatSessions/portable.jsonl")
    found = { "VSCODE_APPDATA" => "apps", "VSCODE_PORTABLE" => "stick" }.map do |name, folder|
      env[name] = path(folder)
      archive
      ids(:vscode)
    end
    assert_equal [%w[moved], %w[portable]], found
    empty_home
    assert_equal %w[moved portable], Sessions.list(env:, homes: vault).map(&:id).sort
  end

  def test_homes_of_other_systems
    ["Library/Application Support", "AppData/Roaming"].each_with_index do |folder, index|
      write_log([turn("There")], name: "#{folder}/Code - Insiders/User/workspaceStorage/w/chatSessions/s1.jsonl")
      archive(kept = outside("kept#{index}"), homes: other = move_home("other#{index}"))
      assert_equal([%w[There]] * 2, [other, kept].map { |homes| said(homes:) })
    end
  end

  def test_the_oldest_sessions_are_read_from_their_row_and_logins_are_not
    token = fake_token
    login = "CREATE TABLE ItemTable (key TEXT UNIQUE, value); #{insert("ItemTable", key: "secret://a", value: token)}"
    stored = [state([turn("Old", ["Reply"])], "old"), state([turn("Before it became a file")])]
    sql("#{WINDOW}/state.vscdb", login + insert("ItemTable", key: "interactive.sessions", value: stored))
    sql("#{USER}/globalStorage/state.vscdb", login)
    write_json("#{WINDOW}/workspace.json", folder: "file:///srv/shop")
    write_log([turn("New")])

    assert_equal [%w[old s1], %w[New], []], [ids(:vscode), said, Sessions.secrets(env:).to_a]
    archive
    empty_home
    refute_includes bytes_in(vault), token
    assert_equal [%w[Old Reply], "/srv/shop"],
                 [said("old", homes: vault), Sessions.find("old", env:, homes: vault).project_path]
  end

  def test_a_listing_says_when_a_window_s_list_of_sessions_is_cut
    value = JSON.generate([state([turn("Whole")], "whole"), state([turn("Cut")], "cut")])[0...-20]
    sql("#{WINDOW}/state.vscdb",
        "CREATE TABLE ItemTable (key, value); #{insert("ItemTable", key: "interactive.sessions", value:)}")

    listed = cli("list")
    assert_equal 1, listed.status
    assert_includes listed.out, "whole"
    assert_includes listed.err, "state.vscdb could not be read (interactive.sessions is partly not valid JSON"
  end

  def test_a_key_in_pieces_is_found
    write_log([turn("Go", [{ kind: "thinking", value: fake_token.scan(/.{1,7}/) }])])
    assert_equal %i[assistant], Sessions.secrets(env:).map(&:origin)
  end

  def test_loose_files_need_no_agent
    File.write(outside("log.txt"), File.read(write_log([turn("Sent")])))
    File.write(outside("chat.txt"), JSON.pretty_generate(responderUsername: "Copilot", requests: [turn("Sent")]))
    found = %w[log.txt chat.txt].map { Sessions.find(outside(_1), env:) }
    assert_equal [[:vscode, %w[Sent]]] * 2, found.map { [_1.agent, texts(Sessions.read(_1))] }
  end

  def test_a_reply_waits_for_its_turn_to_end_and_a_rewrite_is_no_reset
    write_log([turn("Go", ["Hal"], modelState: { value: 0 })], { kind: 1, k: ["customTitle"], v: "Title" })
    first = reader(:vscode).read_from
    write_log([turn("Go", ["Half"], result: { metadata: { toolCallRounds: [{ response: "Whole" }] } })])
    later = reader(:vscode).read_from(first.cursor)
    assert_equal [%w[Go], %w[Whole], false], [first.messages.map(&:text), later.messages.map(&:text), later.reset?]
  end

  def test_an_error_waits_for_the_line_that_says_when_its_turn_ended
    failed = turn("Go", modelState: nil, result: { errorDetails: { message: "Request failed" } })
    write_log([failed])
    first = reader(:vscode).read_from
    write_log([failed], { kind: 1, k: ["requests", 0, "modelState"], v: { value: 3, completedAt: millis(9) } })
    later = reader(:vscode).read_from(first.cursor).messages
    assert_equal [%w[Go], [millis(9)]], [first.messages.map(&:text), later.map { _1.at.to_i * 1000 }]
  end

  private

  def state(requests, id = "s1") = { version: 3, sessionId: id, creationDate: millis(0), requests: }

  def turn(text, response = [], **more)
    { requestId: "request #{text}", timestamp: millis(1), message: { text: }, response:,
      modelState: { value: 1 }, **more }
  end

  def shown(tool, id, **more)
    { kind: "toolInvocationSerialized", toolId: tool, toolCallId: id,
      isConfirmed: { type: 1 }, isComplete: true, **more }
  end

  def terminal(id, code)
    data = { kind: "terminal", commandLine: { original: "make" }, terminalCommandOutput: { text: "out" },
             terminalCommandState: { exitCode: code, timestamp: millis(2), duration: 250 } }
    shown("run_in_terminal", id, toolSpecificData: data)
  end

  def write_log(requests, *edits, name: "#{WINDOW}/chatSessions/s1.jsonl")
    write_lines(name, [{ kind: 0, v: state(requests) }, *edits])
  end
end
