# frozen_string_literal: true

require "test_helper"

class CodexTest < HomeTest
  include Conversations

  DAY = ".codex/sessions/2026/03/02"

  def test_the_oldest_document
    items = [{ type: "message", role: "user", content: [{ type: "input_text", text: "Hello" }] },
             { type: "function_call", name: "shell", call_id: "c1", arguments: "{}" }]
    write_json(".codex/sessions/rollout-2025-04-20-#{thread_id(1)}.json", { session: { id: thread_id(1) }, items: })
    log = healthy(:codex)

    assert_equal [thread_id(1), ["Hello"], [%w[shell c1 {}]]], [log.session.id, prompts(log), calls(log)]
  end

  def test_the_bare_format
    context = "<environment_context>\n  <cwd>/srv/old</cwd>\n</environment_context>"
    write_lines(rollout(1), [{ id: thread_id(1), timestamp: TIME, instructions: nil }, { record_type: "state" },
                             *[context, "Hello"].map { |text| codex_message("user", text)[:payload] }])
    log = healthy(:codex)

    assert_equal ["/srv/old", ["Hello"], nil], [log.session.project_path, prompts(log), log.usage]
  end

  def test_events_and_bookkeeping_add_no_messages
    records = %w[world_state inter_agent_communication inter_agent_communication_metadata dynamic_tools_updated
                 retained_context security_risk_score realtime_item].map { |kind| codex_line(kind) }
    items = %w[additional_tools compaction compaction_trigger context_compaction configuration_update other
               ghost_snapshot].map { |type| item(type) }
    events = %w[user_message item_completed from_the_future].map do |type|
      codex_line("event_msg", type:, message: "Hi")
    end
    write_codex([*records, *items, *events, codex_message("user", "Hi")])

    assert_equal [[:user, "Hi"]], dialogue(healthy(:codex))
  end

  def test_what_nobody_typed_is_no_prompt
    injected = ["<environment_context>x</environment_context>", "<turn_aborted>x</turn_aborted>",
                "# AGENTS.md instructions for /srv\n<INSTRUCTIONS>x</INSTRUCTIONS>", "<image name=[Image #1]>",
                "</image>",
                "You were originally given instructions from a user over one or more turns. Here they are"]
    content = %w[Context Typed].map { |text| { type: "input_text", text: } }
    labels = { content_item_kinds: %w[other.x user.text] }
    labelled = item("message", role: "user", content:, internal_chat_message_metadata_passthrough: labels)
    editor = "# Context from my IDE setup:\n\n## Open tabs:\n- a.rb\n\n## My request for Codex:\nFix it\n"
    write_codex([*[*injected, editor].map { |text| codex_message("user", text) }, labelled])

    assert_equal ["Fix it", "Typed"], prompts(healthy(:codex))
  end

  def test_tools_thinking_and_models
    write_codex([codex_line("turn_context", model: "first"), item("reasoning", summary: [{ text: "Look" }]),
                 item("custom_tool_call", name: "exec", call_id: "c1", input: "run()"),
                 item("custom_tool_call_output", call_id: "c1", output: [{ type: "input_text", text: "ok" }]),
                 codex_line("turn_context", model: "second"),
                 item("local_shell_call", call_id: "c2", action: { command: ["ls"] }),
                 item("agent_message", author: "/root", content: [{ type: "input_text", text: "Task" }])])
    log = healthy(:codex)

    assert_equal ["Look"], thoughts(log)
    assert_equal [%w[exec c1 run()], ["local_shell", "c2", '{"command":["ls"]}']], calls(log)
    assert_equal [["c1", '[{"type":"input_text","text":"ok"}]', false]], results(log)
    assert_equal ["first", "first", nil, "second", "second"], log.messages.map(&:model)
  end

  def test_a_compaction_does_not_repeat_the_history
    prompt = codex_message("user", "Hello")
    write_codex([prompt, codex_line("compacted", replacement_history: [prompt[:payload]])])
    log = healthy(:codex)

    assert_equal [["Hello"], [1]], [texts(log), log.compactions.map(&:replaced_count)]
  end

  def test_a_request_counts_once_in_disjoint_buckets
    usage = { input_tokens: 100, cached_input_tokens: 60, cache_write_input_tokens: 10, output_tokens: 30,
              reasoning_output_tokens: 12 }
    request = codex_line("token_usage_record", thread_id: thread_id(1), response_id: "r1", usage:)
    running = codex_line("event_msg", type: "token_count", info: { total_token_usage: usage, last_token_usage: usage })
    write_codex([request, running, running, request])

    assert_equal [30, 18, 60, 10, 12], buckets(healthy(:codex).usage)
  end

  def test_running_totals_survive_repeats_estimates_and_an_overflow
    write_codex([codex_line("event_msg", type: "token_count", info: nil), total(100, 100), total(100, 100),
                 total(100, 0), total(200, 100), total(0, 0), total(7, 7)])

    assert_equal 207, healthy(:codex).usage.input
  end

  def test_a_thread_resumed_by_a_newer_version_has_both_kinds_of_row
    write_codex([total(100, 100), request(1, "r1", 20), total(120, 20), request(1, "compaction", 3), total(120, 0)])

    assert_equal 123, healthy(:codex).usage.input
  end

  def test_each_request_goes_to_its_own_model
    write_codex([codex_line("turn_context", model: "a"), total(100, 100), codex_line("turn_context", model: "b"),
                 total(120, 20)])

    assert_equal({ "a" => 100, "b" => 20 }, input_by(:model))
  end

  def test_threads_that_are_merely_alike_both_count
    [1, 2].each { |number| write_codex(turn("Hello", 100, 100), number:) }

    assert_equal 200, total_input
  end

  def test_a_legacy_fork_keeps_the_copied_conversation_but_not_its_cost
    history = [*turn("Hello", 100, 100).insert(2, request(1, "r1", 100))]
    write_codex(history)
    write_fork(2, [*history, marker(2), codex_message("user", "More"), request(2, "r2", 20), total(120, 20)])
    fork = healthy(:codex, thread_id(2))

    assert_equal [%w[Hello More], 20, nil], [prompts(fork), fork.usage.input, fork.parent_id]
    assert_equal({ "codex:#{thread_id(1)}" => 100, "codex:#{thread_id(2)}" => 20 }, input_by(:session))
  end

  def test_without_a_marker_the_copy_is_what_matches_the_parent
    write_codex([*turn("Hello", 100, 100), *turn("Later", 105, 5)])
    write_fork(2, [*turn("Hello", 100, 100), *turn("More", 120, 20)])

    assert_equal [20, 125], [healthy(:codex, thread_id(2)).usage.input, total_input]
  end

  def test_forks_that_spend_the_same_both_count
    write_codex(turn("Hello", 100, 100))
    [2, 3].each { |number| write_fork(number, [*turn("Hello", 100, 100), *turn("Try #{number}", 120, 20)]) }

    assert_equal 140, total_input
  end

  def test_the_history_of_a_deleted_parent_counts_once
    { 2 => 20, 3 => 3 }.each do |number, own|
      later = turn("More", 100 + own, own).map { |row| row.merge(timestamp: iso(9)) }
      write_fork(number, [*turn("Hello", 100, 100), *later])
    end

    assert_equal [20, 123], [healthy(:codex, thread_id(2)).usage.input, total_input]
  end

  def test_a_paginated_fork_holds_only_its_own_turns
    write_codex(turn("Hello", 100, 100))
    write_codex([total(100, 100), *turn("More", 120, 20)], number: 2, forked_from_id: thread_id(1),
                                                           history_mode: "paginated",
                                                           history_base: { thread_id: thread_id(1) })
    fork = healthy(:codex, thread_id(2))

    assert_equal [%w[More], 20, 120], [prompts(fork), fork.usage.input, total_input]
  end

  def test_a_legacy_subagent_begins_with_its_task
    write_codex([codex_message("user", "Hello"), request(1, "r1", 100), total(100, 100)])
    write_fork(2, [codex_message("user", "Hello"), total(100, 100), marker(2), codex_message("user", "Task"),
                   request(2, "r2", 20), total(120, 20)], parent_thread_id: thread_id(1))
    child, = healthy(:codex, thread_id(1)).subagents

    assert_equal [thread_id(1), %w[Task], []], [child.parent_id, texts(child), prompts(child)]
    assert_equal [20, 120], [child.usage.input, total_input]
  end

  def test_a_paginated_subagent_begins_at_its_ordinal
    rows = [codex_message("user", "Copied"), codex_message("assistant", "Own"), request(2, "r2", 20)]
    write_codex(rows.map.with_index(1) { |row, ordinal| row.merge(ordinal:) },
                number: 2, session_id: thread_id(1), parent_thread_id: thread_id(1), forked_from_id: thread_id(1),
                history_mode: "paginated", subagent_history_start_ordinal: 2)
    child = healthy(:codex)

    assert_equal [thread_id(2), %w[Own], 20], [child.session.id, texts(child), child.usage.input]
  end

  def test_an_older_subagent_names_its_parent_in_its_source
    write_codex([], source: { subagent: { thread_spawn: { parent_thread_id: thread_id(9) } } })

    assert_equal thread_id(9), sessions(:codex).first.parent_id
  end

  def test_a_reverted_thread_is_one_session_with_all_its_turns
    first = write_codex([*turn("Kept", 100, 100), *turn("Dropped", 120, 20)])
    live = write_lines(".codex/sessions/2026/03/03/rollout-2026-03-03T09-00-00-#{thread_id(1)}_#{thread_id(7)}.jsonl",
                       [codex_line("session_meta", id: thread_id(1), history_base: { thread_id: thread_id(1) }),
                        total(100, 100), *turn("Instead", 103, 3)])
    log = healthy(:codex)

    assert_equal [[thread_id(1)], live, File.size(first) + File.size(live)],
                 [ids(:codex), log.session.path, log.session.bytes]
    assert_equal [%w[Kept Dropped Instead], 123, 123], [prompts(log), log.usage.input, total_input]
  end

  def test_a_compressed_rollout_is_read_unless_the_plain_one_is_there
    plain = write_codex(turn("Hello", 100, 100))
    write("#{rollout(1)}.zst", zstd(File.binread(plain)))
    assert_equal [[plain], 100], [sessions(:codex).map(&:path), total_input]

    File.delete(plain)
    assert_equal [[thread_id(1)], %w[Hello], 100], [ids(:codex), prompts(healthy(:codex)), total_input]
  end

  def test_titles_come_from_the_index_then_the_database_then_the_prompt
    extend Databases
    (1..3).each { |number| write_codex(turn("Prompt", 1, 1), number:) }
    write_lines(".codex/session_index.jsonl", %w[Old Indexed].map { |name| { id: thread_id(1), thread_name: name } })
    sql(".codex/state_5.sqlite",
        "CREATE TABLE threads (id, name); #{insert("threads", id: thread_id(2), name: "Stored")}")

    assert_equal %w[Indexed Stored Prompt], sessions(:codex).sort_by(&:id).map(&:title)
  end

  def test_the_override_the_archive_and_resuming
    write_lines("moved/archived_sessions/#{File.basename(rollout(5))}", [])
    write_codex([])
    env["CODEX_HOME"] = path("moved")

    assert_equal [[thread_id(5)], nil], [ids(:codex), days_kept(:codex)]
    assert_equal ["codex", "resume", thread_id(5)], reader(:codex).resume_command
  end

  def test_an_exit_code_in_an_output_is_a_failure
    outputs = { "Chunk ID: 1\nProcess exited with code 127\nOutput:\n" => true, "Exit code: 1\nOutput:\n" => true,
                '{"output":"","metadata":{"exit_code":2}}' => true, '{"output":"","metadata":{"exit_code":0}}' => false,
                [{ type: "input_text", text: '{"exit_code":1,"output":""}' }] => true,
                "Exit code: 0\nOutput:\nExit code: 1\n" => false, "Notes\nExit code: 1" => false }
    write_codex(outputs.keys.map { |output| item("function_call_output", call_id: "c", output:) })

    assert_equal outputs.values, error_marks(healthy(:codex))
  end

  def test_an_event_marks_the_call_that_it_belongs_to
    call = ->(id, name) { item("function_call", call_id: id, name:, arguments: "{}") }
    done = ->(id) { item("function_call_output", call_id: id, output: "") }
    exited = ->(id) { codex_line("event_msg", type: "item_completed", item: { id:, exit_code: 1 }) }
    write_codex([call["a", "shell"], call["b", "shell"], exited["b"], exited["earlier"], done["a"], done["b"],
                 call["c", "exec"], exited["exec-1"], done["c"], call["d", "apply_patch"],
                 codex_line("event_msg", type: "patch_apply_end", call_id: "d", success: false), done["d"]])

    assert_equal [false, true, true, true], error_marks(healthy(:codex))
  end

  def test_a_providers_error
    write_codex([codex_message("user", "Hello"), codex_line("event_msg", type: "error", message: "out of quota"),
                 codex_line("event_msg", type: "task_complete", error: { message: "out of quota" })])

    assert_provider_error :codex, "out of quota"
  end

  def test_mail_speech_and_pictures_are_kept
    frame = { voice_transcript: { role: "assistant", text: "A marsupial" } }
    write_codex([codex_line("inter_agent_communication", content: "Count them"),
                 codex_line("realtime_item", type: "transcript_segment", role: "user", text: "What is it?"),
                 codex_line("realtime_item", type: "frame", channels: frame), codex_line("realtime_item", type: "end"),
                 item("image_generation_call", result: PNG),
                 item("function_call_output", output: [{ type: "input_image", image_url: PNG_URL }])])
    log = healthy(:codex)

    assert_equal [[:user, "Count them"], [:user, "What is it?"], [:assistant, "A marsupial"]], dialogue(log).first(3)
    assert_equal [["What is it?"], [PNG, PNG]], [prompts(log), pictures(log)]
  end

  def test_context_above_the_request_heading_was_not_typed
    typed = ["# Files mentioned by the user:\n## My request:\nOne", "Quote ## My request: this",
             "<in-app-browser-context>\npage\n</in-app-browser-context>\n\n## My request for Codex:\nTwo"]
    write_codex(typed.map { |text| codex_message("user", text) })

    assert_equal ["One", "Quote ## My request: this", "Two"], prompts(healthy(:codex))
  end

  def test_the_project_is_the_headers_wherever_that_stands
    write_lines(rollout(1), [codex_line("turn_context", cwd: "/a"), codex_line("session_meta", cwd: "/b")])

    assert_equal "/b", sessions(:codex).first.project_path
  end

  private

  def rollout(number) = "#{DAY}/rollout-2026-03-02T09-00-00-#{thread_id(number)}.jsonl"
  def item(type, **fields) = codex_line("response_item", type:, **fields)
  def marker(number) = codex_line("event_msg", type: "thread_settings_applied", thread_id: thread_id(number))
  def turn(text, sum, last) = [codex_message("user", text), codex_message("assistant", "Re: #{text}"), total(sum, last)]

  def total(sum, last)
    codex_line("event_msg", type: "token_count",
                            info: { total_token_usage: { input_tokens: sum },
                                    last_token_usage: { input_tokens: last } })
  end

  def request(number, id, input)
    codex_line("token_usage_record", thread_id: thread_id(number), response_id: id, usage: { input_tokens: input })
  end

  def write_fork(number, records, **header)
    write_codex([codex_line("session_meta", id: thread_id(1)), *records], number:, forked_from_id: thread_id(1),
                                                                          **header)
  end

  # A frame with one block that is stored as it is.
  def zstd(bytes) = [0xFD2FB528, 0xA0, bytes.size].pack("VCV") + [(bytes.size << 3) | 1].pack("V")[0, 3] + bytes
end
