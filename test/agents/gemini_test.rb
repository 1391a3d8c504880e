# frozen_string_literal: true

require "digest"
require "test_helper"

class GeminiTest < HomeTest
  include Conversations

  ID = "abcd1234-0000-4000-8000-000000000000"
  NAME = "session-2026-03-02T09-00-abcd1234"
  LATER = "session-2026-03-02T09-30-abcd1234"
  HASH = Digest::SHA256.hexdigest(PROJECT)

  def test_a_document_keeps_results_as_stored
    write_document([user(1, "Hello"), { type: "info", content: "Update available" },
                    reply(2, "Done", thoughts: [{ subject: "Plan", description: "Look" }],
                                     toolCalls: [call("c1", status: "error", result: [answer("c1", error: "no")])])])
    log = healthy(:gemini)

    assert_equal [[[:user, "Hello"], [:assistant, "Done"]], ["Plan: Look"]], [dialogue(log), thoughts(log)]
    assert_equal [["c1", JSON.generate([answer("c1", error: "no")]), true]], results(log)
  end

  def test_a_reply_written_three_times_is_one_message_and_one_request
    tokens = { input: 100, cached: 60, output: 30, thoughts: 12, total: 142 }
    done = call("c1", status: "success", result: [answer("c1", output: "ok")])
    write_log([reply(1, "", tokens:), reply(1, "", tokens:, toolCalls: [call("c1", status: "scheduled")]),
               reply(1, "", tokens:, toolCalls: [done]), user(2, [answer("c1", output: "ok")])])
    log = healthy(:gemini)

    assert_equal [[%w[ls c1 {}]], [["c1", "ok", false]]], [calls(log), results(log)]
    assert_equal [40, 30, 60, nil, 12], buckets(log.usage)
    assert_equal([3], log.messages.map { |message| message.raw["_records"].size })
  end

  def test_parallel_calls_each_get_their_own_result
    both = [answer("c1", output: "one"), answer("c2", error: "two")]
    update = { id: thread_id(1), toolCalls: %w[c1 c2].map { |id| { id:, result: both } } }
    write_log([reply(1, "", toolCalls: [call("c1"), call("c2")]), { "$patch" => { updates: [update] } }])

    assert_equal [["c1", "one", false], ["c2", "two", true]], results(healthy(:gemini))
  end

  def test_a_resume_neither_repeats_nor_drops_anything
    first = reply(2, "Done", tokens: { input: 100 }, thoughts: [{ subject: "Plan" }], toolCalls: [call("c1")])
    rewritten = reply(2, [{ text: "**Plan**", thought: true }, { text: "Done" }, { functionCall: call("c1") }])
    write_log([user(1, "Hello"), first, header, { "$set" => { messages: [user(1, "Hello"), rewritten] } }])
    log = healthy(:gemini)

    assert_equal [%w[Hello Done], %w[Plan], 1, 100], [texts(log), thoughts(log), calls(log).size, log.usage.input]
  end

  def test_a_rewound_turn_is_kept_and_counted
    write_log([user(1, "Undone"), spend(2, 100), { "$rewindTo" => thread_id(1) }, user(3, "Instead"), spend(4, 20)])
    log = healthy(:gemini)

    assert_equal [%w[Undone Instead], 120], [prompts(log), log.usage.input]
  end

  def test_a_compaction_keeps_the_history_and_not_the_copies_of_its_tail
    copies = [user(3, "<state_snapshot>All</state_snapshot>"), reply(4, "Got it."), user(5, "Hello"), reply(6, "Done")]
    [[*copies, { "$patch" => { removeIds: [thread_id(1), thread_id(2)] } }],
     [{ "$set" => { messages: copies } }]].each do |edit|
      write_log([user(1, "Hello"), spend(2, 100), *edit, user(7, "Next")])
      log = healthy(:gemini)

      assert_equal ["Hello", "Done", "<state_snapshot>All</state_snapshot>", "Next"], texts(log)
      assert_equal [%w[Hello Next], 1, 100], [prompts(log), log.compactions.size, log.usage.input]
    end
  end

  def test_context_and_expanded_files_are_no_prompt
    write_log([user(1, "<session_context>x</session_context>"), user(2, "<hook_context>x</hook_context>"),
               user(3, [{ text: "Read @a" }, { text: "\n--- Content from referenced files ---" }, { text: "Body" }]),
               user(4, [{ text: "A long template" }], displayContent: [{ text: "/review" }])])

    assert_equal ["Read @a", "/review"], prompts(healthy(:gemini))
  end

  def test_the_copies_that_an_upgrade_leaves_are_one_session
    history = [user(1, "Hello"), spend(2, 100)]
    files = [write_document(history, folder: HASH), write_document(history), write_log([*history, spend(3, 20)]),
             write_log([user(9, "<session_context>x</session_context>")], name: LATER)]
    log = healthy(:gemini)

    assert_equal [[NAME], files[2], files.sum do |file|
                                      File.size(file)
                                    end], [ids(:gemini), log.session.path, log.session.bytes]
    assert_equal [%w[Hello], 120, 120], [prompts(log), log.usage.input, total_input]
  end

  def test_a_session_that_went_on_in_a_second_file_is_read_whole
    %i[write_document write_log].product(%i[write_document write_log]).each do |first, second|
      FileUtils.rm_rf(path(".gemini"))
      send(first, [user(1, "Before"), spend(2, 100)])
      send(second, [user(3, "After"), spend(4, 20)], name: LATER)
      log = healthy(:gemini)

      assert_equal [[NAME], %w[After Before], 120], [ids(:gemini), prompts(log).sort, log.usage.input]
    end
  end

  def test_a_message_in_two_documents_comes_once
    write_document([user(1, "Before")])
    write_document([user(1, "Before"), user(2, "After")], name: LATER)

    assert_equal %w[Before After], prompts(healthy(:gemini))
  end

  def test_a_subagent_with_its_parents_id_does_not_replace_it
    write_document([user(1, "Main"), spend(2, 100)])
    write_document([user(3, "Task"), spend(4, 20)], name: LATER, kind: "subagent")

    assert_equal [[NAME, LATER], %w[Main], 120], [ids(:gemini), prompts(healthy(:gemini, NAME)), total_input]
  end

  def test_sessions_whose_names_and_counts_are_alike_stay_apart
    write_document([spend(1, 100)])
    write_document([spend(2, 100)], name: LATER, sessionId: ID.sub(/0\z/, "1"))

    assert_equal [[NAME, LATER], 200], [ids(:gemini), total_input]
  end

  def test_a_subagent_has_its_own_file_and_usage
    write_log([spend(1, 100)])
    write_lines(".gemini/tmp/shop/chats/#{ID}/child.jsonl",
                [header(sessionId: "child", kind: "subagent"), user(2, "Task"), spend(3, 20),
                 { "$set" => { summary: "Result" } }])
    child, = healthy(:gemini).subagents

    assert_equal [[NAME], NAME, "Task", [], nil],
                 [ids(:gemini), child.parent_id, child.title, prompts(child), child.resume_command]
    assert_equal [20, 120], [child.usage.input, total_input]
  end

  def test_the_title_and_the_project
    write_log([user(1, "Hello"), { "$set" => { summary: "Greeting" } }])
    write(".gemini/tmp/shop/.project_root", "#{PROJECT}\n")

    assert_equal([["Greeting", PROJECT]], sessions(:gemini).map { |session| [session.title, session.project_path] })
  end

  def test_a_hashed_folder_is_matched_with_a_known_path
    write_document([], folder: HASH)
    assert_nil sessions(:gemini).first.project_path

    write_json(".gemini/projects.json", { projects: { PROJECT => "shop" } })
    assert_equal PROJECT, sessions(:gemini).first.project_path
  end

  def test_side_files_are_not_listed_and_the_override_replaces_the_home
    %W[logs.json checkpoint-a.json chats/#{NAME}.jsonl chats/#{LATER}.jsonl.tmp-1 chats/#{LATER}.json.unreadable-1]
      .each { |name| write("moved/.gemini/tmp/shop/#{name}", "") }
    assert_empty ids(:gemini)

    env["GEMINI_CLI_HOME"] = path("moved")
    assert_equal [NAME], ids(:gemini)
  end

  def test_expiry_and_resuming
    write_log([])
    assert_equal [30, ["gemini", "--resume", ID]], [days_kept(:gemini), reader(:gemini).resume_command]

    write_json(".gemini/settings.json", { general: { sessionRetention: { enabled: true, maxAge: "2w" } } })
    assert_equal 14, days_kept(:gemini)

    write_json(".gemini/settings.json", { general: { sessionRetention: { enabled: false } } })
    assert_nil days_kept(:gemini)
  end

  def test_a_command_that_exits_with_an_error_has_failed
    outputs = { "Output: broke\nExit Code: 2\nProcess Group PGID: 7" => true, "Exit Code: 2\nmore" => false,
                "Output: fine\nExit Code: 0\nSignal: (none)" => false }
    shell = ->(output) { [{ functionResponse: { id: "c", name: "run_shell_command", response: { output: } } }] }
    write_log(outputs.keys.map.with_index { |text, at| reply(at, "", toolCalls: [call("c", result: shell[text])]) })

    assert_equal outputs.values, error_marks(healthy(:gemini))
  end

  def test_a_providers_error
    write_log([user(1, "Hello"), user(2, "out of quota", type: "error")])

    assert_provider_error :gemini, "out of quota"
  end

  def test_the_opening_context_names_the_project_and_a_shell_wrapper_is_no_prompt
    context = "<session_context>\n- **Workspace Directories:**\n  - /srv/my shop\n</session_context>"
    write_log([user(1, [{ text: context }]), user(2, "I ran the following shell command:\nls"), user(3, "Hello")])
    log = healthy(:gemini)

    assert_equal ["/srv/my shop", %w[Hello]], [log.session.project_path, prompts(log)]
  end

  def test_sandboxed_chats_follow_the_usual_settings
    write_lines(".cache/.gemini/tmp/shop/chats/#{NAME}.jsonl", [header, user(1, "Hello")])
    assert_equal [30, 30], [days_kept(:gemini), Sessions.locate(:gemini, env:).retention]
    write_json(".gemini/settings.json", { general: { sessionRetention: { maxAge: "2w" } } })
    assert_equal [14, 14], [days_kept(:gemini), Sessions.locate(:gemini, env:).retention]
  end

  private

  def header(**more) = { sessionId: ID, projectHash: HASH, startTime: TIME, **more }
  def user(number, content, **more) = { id: thread_id(number), timestamp: TIME, type: "user", content:, **more }
  def reply(number, content, **more) = user(number, content, type: "gemini", model: "gemini-test", **more)
  def spend(number, input) = reply(number, "Done", tokens: { input: })
  def call(id, **more) = { id:, name: "ls", args: {}, **more }
  def answer(id, **response) = { functionResponse: { id:, name: "ls", response: } }
  def write_log(records, name: NAME) = write_lines(".gemini/tmp/shop/chats/#{name}.jsonl", [header, *records])

  def write_document(messages, name: NAME, folder: "shop", **more)
    write_json(".gemini/tmp/#{folder}/chats/#{name}.json", header(messages:, **more))
  end
end
