# frozen_string_literal: true

require "test_helper"

class QwenTest < HomeTest
  include Conversations

  FOLDER = ".qwen/projects/-srv-shop"

  def test_a_conversation_in_geminis_parts
    answer = { functionResponse: { id: "c1", name: "ls", response: { output: "denied" } } }
    write_chat([row("u1", "user", "Hello"), system_row("s1", "ui_telemetry", uiEvent: { input_token_count: 99 }),
                row("a1", "assistant", { text: "Look", thought: true }, "Listing",
                    { functionCall: { id: "c1", name: "ls", args: {} } }),
                row("t1", "tool_result", answer, toolCallResult: { status: "error" })])
    log = healthy(:qwen)

    assert_equal [[:user, "Hello"], [:assistant, "Listing"], [:tool, ""]], dialogue(log)
    assert_equal [%w[Look], [%w[ls c1 {}]], [["c1", "denied", true]]], [thoughts(log), calls(log), results(log)]
    assert_equal [PROJECT, nil], [log.session.project_path, log.usage]
  end

  def test_only_what_a_person_typed_is_a_prompt
    injected = %w[notification cron goal_runtime].map { |subtype| row(subtype, "user", "Injected", subtype:) }
    write_chat([*injected, row("u1", "user", "Typed", provenance: "real_user"),
                row("u2", "user", "No", provenance: "system"),
                row("u3", "user", "Mid-turn", subtype: "mid_turn_user_message")])

    assert_equal %w[Typed Mid-turn], prompts(healthy(:qwen))
  end

  def test_the_total_tells_whether_the_output_holds_the_thoughts
    counts = { promptTokenCount: 100, cachedContentTokenCount: 60, candidatesTokenCount: 30, thoughtsTokenCount: 12 }
    { 130 => 18, 142 => 30 }.each do |total, output|
      write_chat([row("a1", "assistant", "Done", usageMetadata: { **counts, totalTokenCount: total })])

      assert_equal [40, output, 60, nil, 12], buckets(healthy(:qwen).usage)
    end
  end

  def test_fragments_are_one_message_with_the_last_usage
    write_chat([spend("a1", 1), spend("a1", 100)])
    log = healthy(:qwen)

    assert_equal [%w[DoneDone], 100, 2], [texts(log), log.usage.input, log.messages.first.raw["_records"].size]
  end

  def test_a_rewind_leaves_a_branch_and_a_compaction_leaves_the_history
    write_chat([row("u1", "user", "Start"), row("u2", "user", "Undone", parentUuid: "u1"),
                system_row("s1", "rewind").merge(parentUuid: "u1"), row("u3", "user", "Instead", parentUuid: "s1"),
                system_row("s2", "chat_compression", compressedHistory: [{ parts: [{ text: "Summary" }] }])])
    log = healthy(:qwen)

    assert_equal [%w[Start Undone Instead], 1], [texts(log), log.compactions.size]
    assert_equal(%w[Undone Instead], log.tree.first.children.map { |node| node.message.text })
  end

  def test_a_fork_does_not_spend_its_copies_and_a_lookalike_does
    write_chat([spend("a1", 100)])
    write_chat([spend("a1", 100, forkedFrom: { sessionId: "s1" }), spend("a2", 20)], id: "fork")
    write_chat([spend("a3", 100)], id: "alike")

    assert_equal 20, healthy(:qwen, "fork").usage.input
    assert_equal({ "qwen:alike" => 100, "qwen:fork" => 20, "qwen:s1" => 100 }, input_by(:session))
  end

  def test_a_subagent_takes_its_model_and_title_from_the_file_beside_it
    write_chat([spend("a1", 100, model: "large")])
    write_lines("#{FOLDER}/subagents/s1/agent-x.jsonl", [row("u1", "user", "Task", isSidechain: true), spend("a2", 20)])
    write_json("#{FOLDER}/subagents/s1/agent-x.meta.json",
               { description: "Search", persistedCliFlags: { model: "small" } })
    child, = healthy(:qwen).subagents

    assert_equal ["s1", "Search", [], nil], [child.parent_id, child.session.title, prompts(child), child.resume_command]
    assert_equal({ "large" => 100, "small" => 20 }, input_by(:model))
  end

  def test_the_last_title_wins
    write_chat(%w[Old New].map { |title| system_row(title, "custom_title", customTitle: title) })

    assert_equal ["New", %w[qwen --resume s1]], [sessions(:qwen).first.title, reader(:qwen).resume_command]
  end

  def test_the_old_document
    tokens = { input: 100, cached: 60, output: 30, thoughts: 12, total: 130 }
    write_json(".qwen/tmp/#{"0" * 64}/chats/session-2025-10-01T09-00-abcd1234.json",
               { messages: [{ type: "user", content: "Hello" }, { type: "qwen", content: "Done", tokens: }] })
    log = healthy(:qwen)

    assert_equal [[:user, "Hello"], [:assistant, "Done"]], dialogue(log)
    assert_equal [40, 18, 60, nil, 12], buckets(log.usage)
  end

  def test_archives_are_listed_once_and_side_files_not_at_all
    %w[s1.jsonl s1.ledger.jsonl s1.runtime.json archive/s1.jsonl archive/s2.jsonl].each do |name|
      write("#{FOLDER}/chats/#{name}", "")
    end

    assert_equal %w[s1 s2], ids(:qwen)
  end

  def test_homes_in_order_of_preference
    %w[home setting runtime].each { |name| write("#{name}/projects/-p/chats/#{name}.jsonl", "") }
    env["QWEN_HOME"] = path("home")
    assert_equal %w[home], ids(:qwen)

    write_json("home/settings.json", { advanced: { runtimeOutputDir: "~/setting" } })
    assert_equal %w[setting], ids(:qwen)

    env["QWEN_RUNTIME_DIR"] = path("runtime")
    assert_equal %w[runtime], ids(:qwen)
  end

  def test_a_command_that_exits_with_an_error_has_failed
    answer = { functionResponse: { response: { output: "" } } }
    write_chat([0, 1].map do |code|
      row("t#{code}", "tool_result", answer, toolCallResult: { status: "success", resultDisplay: { exitCode: code } })
    end)

    assert_equal [false, true], error_marks(healthy(:qwen))
  end

  def test_a_providers_error
    event = { "event.name" => "qwen-code.api_error", "error_message" => "out of quota" }
    write_chat([row("u1", "user", "Hello"), system_row("s1", "ui_telemetry", uiEvent: event)])

    assert_provider_error :qwen, "out of quota"
  end

  def test_a_variable_in_the_settings_is_expanded
    write_json(".qwen/settings.json", { advanced: { runtimeOutputDir: "${HOME}/$SUB" } })
    write_lines("moved/projects/p/chats/s9.jsonl", [row("u1", "user", "Hello")])
    env["SUB"] = "moved"

    assert_equal %w[s9], ids(:qwen)
  end

  def test_only_a_subagents_log_expires
    write_chat([row("u1", "user", "Hello")])
    write_lines("#{FOLDER}/subagents/s1/agent-a.jsonl", [row("u2", "user", "Task")])
    write_json(".qwen/settings.json", { general: { cleanupPeriodDays: 2 } })
    child = healthy(:qwen).subagents.first.session

    assert_equal [nil, 2 * 86_400], [days_kept(:qwen), child.expires_at - child.updated_at]
  end

  private

  def write_chat(records, id: "s1") = write_lines("#{FOLDER}/chats/#{id}.jsonl", records)
  def system_row(uuid, subtype, **payload) = { uuid:, type: "system", subtype:, systemPayload: payload }
  def spend(uuid, input, **more) = row(uuid, "assistant", "Done", usageMetadata: { promptTokenCount: input }, **more)

  def row(uuid, type, *content, **more)
    parts = content.map { |part| part.is_a?(String) ? { text: part } : part }
    { uuid:, type:, timestamp: TIME, cwd: PROJECT, message: { parts: }, **more }
  end
end
