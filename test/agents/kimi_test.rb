# frozen_string_literal: true

require "test_helper"

class KimiTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets

  CODE = ".kimi-code/sessions/wd_shop_1"
  CLI = ".kimi/sessions/#{Digest::MD5.hexdigest(PROJECT)}".freeze

  def test_each_input_is_one_message_whichever_record_comes_first
    steer = line("turn.steer", input: blocks("Faster"), origin: { kind: "user" })
    write_code([*prompt("Go"), *prompt("Go"), appended("Faster"), steer, steer.merge(input: blocks("Stop")),
                appended("Note", kind: "injection"), line("token_counting.measured"), line("context.undo")])
    log = healthy(:kimi)

    assert_equal [%w[Go Go Faster Stop Note], %w[Go Go Faster Stop]], [texts(log), prompts(log)]
  end

  def test_commands_are_given_as_typed_and_timers_are_no_prompts
    trigger = "user-slash"
    write_code([*prompt("Steps", kind: "skill_activation", trigger:, skillName: "review", skillArgs: "a.rb"),
                *prompt("Body", kind: "plugin_command", trigger:, pluginId: "git", commandName: "push"),
                *prompt("More", kind: "skill_activation", trigger: "model-tool", skillName: "other"),
                *%w[cron_job task shell_command hook_result].flat_map { |kind| prompt(kind, kind:) }])

    assert_equal ["/skill:review a.rb", "/git:push"], prompts(healthy(:kimi))
  end

  def test_a_failed_turn
    write_code([*prompt("Go"), line("turn.ended", reason: "failed", error: { message: "Quota is spent" })])
    assert_provider_error(:kimi, "Quota is spent")
  end

  def test_unknown_records_are_kept_with_a_warning
    write_code([line("novelty"), event("dance")])
    write_cli([wire("Novelty")])
    logs = sessions(:kimi).map { |session| Sessions.read(session) }

    assert_equal [[:unknown] * 3, 3], [logs.flat_map(&:messages).map(&:role), logs.sum { |log| log.warnings.size }]
  end

  def test_pictures_refusals_exit_codes_and_times
    refusal = 'Tool "Bash" was not run because the user rejected the approval request.'
    picture = [{ type: "image_url", imageUrl: { url: PNG_URL } }]
    write_code([line("turn.prompt", input: picture), *ran("a", output: refusal, isError: true),
                *ran("b", output: picture),
                *ran("c", output: "no\nCommand failed with exit code: 2.", isError: true, durationMs: 1500)])
    log = healthy(:kimi)

    assert_equal [[:denied, nil, nil], [:ok, nil, nil], [:failed, 2, 1.5]],
                 (log.tool_calls.map { |call| [call.status, call.exit_code, call.duration] })
    assert_equal [PNG, PNG], pictures(log)
  end

  def test_a_fork_of_a_fork_counts_what_follows_its_last_mark
    first = [line("llm.request", model: "real"), spent(1, 1)]
    second = [*first, line("forked"), spent(20, 2)]
    third = [*second, line("forked"), spent(300, 3)]
    { "a" => first, "b" => second, "c" => third }.each { |id, all| write_code(all, id:) }

    assert_equal [1, 20, 300], (%w[a b c].map { |id| healthy(:kimi, id).usage.input })
    assert_equal({ "real" => 321 }, input_by(:model))
    FileUtils.rm_r(path("#{CODE}/a"))
    assert_equal 321, total_input
  end

  def test_a_copied_subagent_is_a_second_one_only_once_it_works_or_the_first_is_gone
    task = [*prompt("Task", kind: "system_trigger", name: "subagent"), spent(5, 1)]
    write_code([], id: "a")
    write_code(task, id: "a", agent: "agent-0")
    write_code([line("forked")], id: "b", forkedFrom: "a")
    write_code([*task, line("forked")], id: "b", agent: "agent-0")
    assert_equal [%w[a/agent-0], []], (%w[a b].map { |id| subagent_ids(reader(:kimi, id)) })

    write_code([*task, line("forked"), spent(2, 2)], id: "b", agent: "agent-0")
    assert_equal [%w[b/agent-0], 7], [subagent_ids(reader(:kimi, "b")), total_input]
  end

  def test_a_migrated_session_is_one_with_its_whole_history
    write_cli([*turn("Lost in a compaction", 5, 1), *turn("Kept", 6, 2)], id: "u1")
    write_cli(turn("Task", 100, 3), id: "u1/subagents/x")
    imported = ->(text) { prompt(text).zip([millis(-1), nil]).map { |record, time| record.merge(time:).compact } }
    write_code([*imported.call("Kept"), *prompt("New"), spent(7, 4)], id: "ses_u1")
    write_code(imported.call("Task"), id: "ses_u1", agent: "x")
    log = healthy(:kimi)

    assert_equal [%w[ses_u1], ["Lost in a compaction", "Kept", "New"]], [ids(:kimi), prompts(log)]
    assert_equal [%w[ses_u1/x], 118, %w[kimi -r ses_u1]], [subagent_ids(log), total_input, log.resume_command]
    assert_equal texts(log), log.read_from.messages.map(&:text)
    archive && empty_home
    assert_equal 118, Sessions.usage(env:, homes: vault).total.input
    assert_equal ["Lost in a compaction", "Kept", "New"], said("ses_u1", homes: vault)
  end

  def test_a_migrated_session_without_its_original
    call = { role: "assistant", toolCalls: [{ id: "c", name: "Shell", arguments: "{}" }] }
    messages = [call, { role: "tool", toolCallId: "c", content: blocks("out") }]
    write_code(messages.map { |message| { type: "context.append_message", message: } }, id: "ses_u1")

    assert_equal [[%w[Shell c {}]], [["c", "out", false]]], (healthy(:kimi).then { [calls(_1), results(_1)] })
  end

  def test_the_project_without_a_state
    %w[a b].each { |id| write_code([line("config.update", cwd: "/from/log")], id:, cwd: nil) }
    write_lines(".kimi-code/session_index.jsonl", [{ sessionId: "a", workDir: "/from/index" }])
    write_lines(".kimi-code/sessions/.index-dirty/x/agents/main/wire.jsonl", [])

    assert_equal %w[/from/index /from/log], sessions(:kimi).sort_by(&:id).map(&:project_path)
  end

  def test_both_variables_and_no_credentials
    token = fake_token
    write_code(prompt("New"))
    write_cli(turn("Old", 1, 1))
    { "KIMI_CODE_HOME" => ".kimi-code", "KIMI_SHARE_DIR" => ".kimi" }.each do |variable, folder|
      %w[config.toml mcp.json credentials/kimi-code.json].each { |name| write_json("#{folder}/#{name}", { token: }) }
      File.rename(path(folder), env[variable] = path("moved#{folder}"))
    end

    assert_equal [[], 2], [Sessions.secrets(env:).to_a, archive.copies.size]
    refute_includes bytes_in(vault), token
    assert_equal [PROJECT] * 2, Sessions.list(env: { "HOME" => vault }).map(&:project_path)
  end

  def test_the_prompt_histories_are_scanned
    %w[.kimi .kimi-code].each { |folder| write_lines("#{folder}/user-history/a.jsonl", [{ content: fake_token }]) }
    assert_equal %i[typed typed], Sessions.secrets(env:).map(&:origin)
  end

  def test_a_step_is_one_reply_and_waits_until_it_has_ended
    call = ->(id, arguments) { wire("ToolCall", id:, function: { name: "Shell", arguments: }) }
    result = wire("ToolResult", tool_call_id: "a", return_value: { output: "", message: "Done" })
    step = [wire("TurnBegin", user_input: blocks("Go")), wire("StepBegin"), call.call("a", "{}"),
            call.call("b", '{"command":'), result, wire("ToolCallPart", arguments_part: '"ls"}')]
    write_cli(step)
    first = reader(:kimi).read_from
    write_cli([*step, status(1, 1), wire("SteerInput", user_input: "More")])

    assert_equal [%i[user], %i[assistant tool user]],
                 ([first, reader(:kimi).read_from(first.cursor)].map { |read| read.messages.map(&:role) })
    assert_equal [[nil, "Done"], ["ls", nil]], (healthy(:kimi).tool_calls.map { [_1.command, _1.output] })
  end

  def test_an_unmarked_fork_is_told_by_any_two_clues
    copied = turn("One", 1, 1)
    write_cli(copied, id: "source", wire_mtime: nil)
    written = moment(2).to_f
    { "both" => { custom_title: "Fork: One", wire_mtime: written }, "title" => { custom_title: "Fork: One" },
      "renamed" => { custom_title: "Mine", wire_mtime: written } }.each_with_index do |(id, state), number|
      write_cli([*copied, *turn("Two", 10, number + 3)], id:, **state)
    end
    write_cli(turn("Alone", 100, 0), id: "alone", wire_mtime: written)

    assert_equal [1, 10, 10, 10, 100], (%w[source both title renamed alone].map { healthy(:kimi, _1).usage.input })
    assert_equal 131, total_input
  end

  def test_an_undo_is_compared_with_its_source_and_not_with_another_undo
    first = turn("One", 1, 1)
    both = [*first, *turn("Two", 10, 2)]
    write_cli(both, id: "source")
    write_cli([*first, *turn("Other", 100, 3)], id: "early", custom_title: "Undo: One")
    write_cli([*both, *turn("Three", 1000, 4)], id: "late", custom_title: "Undo: One")

    assert_equal [11, 100, 1000], (%w[source early late].map { healthy(:kimi, _1).usage.input })
  end

  def test_a_subagent_without_a_log_of_its_own_is_counted_in_its_parent
    events = [{ task_tool_call_id: "c" }, { agent_id: "x" }]
    write_cli(events.map { |named| wire("SubagentEvent", event: status(4, 1)[:message], **named) })

    assert_equal 4, healthy(:kimi).usage.input
  end

  def test_sessions_that_have_only_context_files
    last = { role: "assistant", content: "Answer" }
    before = [{ role: "user", content: "One" }, last, { role: "_usage", token_count: 900 }]
    after = [{ role: "user", content: blocks("<system>Previous context has been compacted.</system>") + blocks("Sum") },
             last, { role: "_checkpoint", id: 1 }, { role: "user", content: "Two" }]
    { "a/context_1" => before, "a/context" => after, "b_1" => before, "b" => after }.each do |name, records|
      write_lines("#{CLI}/#{name}.jsonl", records)
    end

    assert_equal %w[a b], ids(:kimi)
    %w[a b].map { |id| healthy(:kimi, id) }.each do |log|
      assert_equal [%w[One Two], 4, 1, nil], [prompts(log), log.messages.size, log.compactions.size, log.usage]
    end
  end

  def test_inputs_that_wait_together_are_each_given_once
    steers = %w[A B].map { |text| line("turn.steer", input: blocks(text), origin: { kind: "user" }) }
    appends = %w[A B].map { |text| appended(text) }
    records = [*prompt("Go"), *steers, *appends, *prompt("On"), *appends, *steers]
    polled = nil
    given = (1..records.size).flat_map do |count|
      write_code(records.first(count))
      (polled = reader(:kimi).read_from(polled&.cursor)).messages
    end

    assert_equal [%w[Go A B On A B]] * 2, [prompts(healthy(:kimi)), given.map(&:text)]
  end

  private

  def blocks(text) = [{ type: "text", text: }]
  def line(type, **fields) = { type:, time: millis(0), **fields }
  def event(type, **fields) = line("context.append_loop_event", event: { type:, **fields })
  def spent(input, second) = line("usage.record", model: "alias", usage: { inputOther: input }, time: millis(second))

  def appended(text, kind: "user", **origin)
    line("context.append_message", message: { role: "user", content: blocks(text), origin: { kind:, **origin } })
  end

  def prompt(text, kind: "user", **origin)
    [line("turn.prompt", input: blocks(text), origin: { kind:, **origin }), appended(text, kind:, **origin)]
  end

  def ran(id, **result)
    [event("tool.call", toolCallId: id, name: "Bash", args: { command: "ls" }),
     event("tool.result", toolCallId: id, result:)]
  end

  def write_code(records, id: "session_1", agent: "main", **state)
    write_json("#{CODE}/#{id}/state.json", { cwd: PROJECT, **state }) if agent == "main"
    write_lines("#{CODE}/#{id}/agents/#{agent}/wire.jsonl", [{ type: "metadata", created_at: millis(-1) }, *records])
  end

  def wire(type, at: 0, **payload) = { timestamp: moment(at).to_f, message: { type:, payload: } }
  def status(input, at) = wire("StatusUpdate", at:, token_usage: { input_other: input }, context_tokens: 9000)
  def turn(text, input, at) = [wire("TurnBegin", at:, user_input: text), wire("StepBegin", at:), status(input, at)]

  def write_cli(records, id: "u1", **state)
    write_json(".kimi/kimi.json", { work_dirs: [{ path: PROJECT }] })
    write_json("#{CLI}/#{id}/state.json", state)
    write_lines("#{CLI}/#{id}/wire.jsonl", [{ type: "metadata", protocol_version: "1.10" }, *records])
  end
end
