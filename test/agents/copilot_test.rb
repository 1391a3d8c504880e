# frozen_string_literal: true

require "test_helper"

class CopilotTest < HomeTest
  include Conversations
  include Databases

  FOLDER = ".copilot/session-state"
  TABLES = "CREATE TABLE sessions (id, cwd, summary, created_at, updated_at); " \
           "CREATE TABLE turns (id, session_id, turn_index, user_message, assistant_response, timestamp); " \
           "CREATE TABLE assistant_usage_events (id, session_id, agent_id, model, created_at, input_tokens, " \
           "output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens);"

  def test_a_conversation_and_its_failures
    requests = %w[c1 c2 c3].map { |id| { toolCallId: id, name: "bash", arguments: {} } }
    write_events([event("session.start", selectedModel: "gpt-test", context: { cwd: PROJECT }),
                  event("user.message", content: "Hello", transformedContent: "<now/>Hello"),
                  event("assistant.message", content: "", reasoningText: "Look", toolRequests: requests),
                  event("assistant.reasoning", content: "Look"), event("tool.execution_start", toolCallId: "c1"),
                  finished("c1", success: true, result: { content: "ok" }),
                  finished("c2", success: false, error: { message: "denied" }),
                  finished("c3", success: true, result: { content: "gone" }, shellExecution: { exitCode: 127 })])
    log = healthy(:copilot)

    assert_equal [%w[Hello], %w[Look], 3], [prompts(log), thoughts(log), calls(log).size]
    assert_equal [["c1", "ok", false], ["c2", "denied", true], ["c3", "gone", true]], results(log)
    assert_equal [PROJECT, "gpt-test", :full], [log.session.project_path, log.messages[1].model, log.session.fidelity]
  end

  def test_bookkeeping_is_skipped_and_an_unknown_type_is_not
    known = %w[abort assistant.turn_start assistant.fusion_start hook.start permission.requested skill.invoked
               subagent.failed system.notification tool_search.activated external_tool.requested
               human_response.recorded mcp.oauth_recovery_completed session.info model.messages_snapshot model.message]
    write_events([*known, "hologram"].map { |type| event(type, content: "Echo") })
    log = reader(:copilot)

    assert_equal [[:unknown], 1], [log.messages.map(&:role), log.warnings.size]
  end

  def test_pieces_are_joined_and_injected_text_is_no_prompt
    write_events([event("user.message", content: "Steps", source: "skill-review"),
                  event("user.message", content: "Go on", isAutopilotContinuation: true),
                  *%w[One Two].map.with_index do |content, index|
                    event("assistant.message", content:, chunkIndex: index)
                  end])
    log = healthy(:copilot)

    assert_equal [["Steps", "Go on", "OneTwo"], []], [texts(log), prompts(log)]
  end

  def test_records_and_compactions_count_and_totals_do_not
    usage = { model: "m", inputTokens: 100, outputTokens: 30, cacheReadTokens: 60, cacheWriteTokens: 10,
              reasoningTokens: 12 }
    write_events([event("session.usage_record", usage:), event("session.compaction_complete", success: false),
                  event("session.compaction_complete", success: true, compactionTokensUsed: { inputTokens: 5 }),
                  shutdown(100, accountingSnapshot: {}), event("session.resume"),
                  shutdown(100, model: "renamed", accountingSnapshot: {})])
    log = healthy(:copilot)

    assert_equal [[35, 18, 60, 10, 12], 1], [buckets(log.usage), log.compactions.size]
  end

  def test_old_totals_cover_one_run_and_new_ones_the_whole_session
    { {} => 220, { usageAccountingWatermarks: {} } => 120 }.each do |marks, input|
      write_events([shutdown(100, **marks), event("session.resume"), shutdown(120, **marks)])

      assert_equal input, healthy(:copilot).usage.input
    end
  end

  def test_a_killed_run_has_only_the_output_of_its_replies
    write_events([event("assistant.message", content: "A", outputTokens: 5), shutdown(100, output: 5),
                  event("session.resume"), event("assistant.message", content: "B", outputTokens: 7)])

    assert_equal [100, 12], buckets(healthy(:copilot).usage).first(2)
  end

  def test_a_fork_does_not_spend_its_copies_and_a_lookalike_does
    copied = spend(100)
    write_events([copied, event("session.info", infoType: "fork", message: "Forked this session into b"), spend(3)])
    write_events([copied, event("session.info", infoType: "fork", message: "Forked from s1"), spend(20)], id: "fork")
    write_events([spend(100)], id: "alike")

    assert_equal 20, healthy(:copilot, "fork").usage.input
    assert_equal({ "copilot:alike" => 100, "copilot:fork" => 20, "copilot:s1" => 103 }, input_by(:session))
  end

  def test_a_subagents_events_are_taken_out_of_its_parents
    inline = [event("user.message", content: "Task", source: "agent-s1"), spend(20),
              event("session.compaction_complete")]
    write_events([event("user.message", content: "Hello"), spend(100), *inline.map { |row| row.merge(agentId: "x") }])
    log = healthy(:copilot)
    child, = log.subagents

    assert_equal [%w[Hello], 100, 0], [texts(log), log.usage.input, log.compactions.size]
    assert_equal [%w[Task], [], 20, 1], [texts(child), prompts(child), child.usage.input, child.compactions.size]
    assert_equal ["s1", 120], [child.parent_id, total_input]
  end

  def test_the_database_stands_in_only_where_there_are_no_events
    rows = %w[s1 s2].map do |id|
      insert("sessions", id:, cwd: PROJECT, created_at: TIME) +
        insert("turns", session_id: id, user_message: "Hello", assistant_response: "Done") +
        insert("assistant_usage_events", session_id: id, input_tokens: 100, cache_read_tokens: 60)
    end
    sql(".copilot/session-store.db", [TABLES, *rows,
                                      insert("assistant_usage_events", session_id: "s2", agent_id: "x",
                                                                       input_tokens: 3)].join)
    write_events([spend(40)])
    log = healthy(:copilot, "s2")

    assert_equal [[:user, "Hello"], [:assistant, "Done"]], dialogue(log)
    assert_equal %i[full messages], sessions(:copilot).sort_by(&:id).map(&:fidelity)
    assert_equal [40, 83], [log.usage.input, total_input]
  end

  def test_the_workspace_file_and_resuming
    write_events([])
    write("#{FOLDER}/s1/workspace.yaml", "id: s1\ncwd: #{PROJECT}\nname: 'Cart: totals'\ncreated_at: #{TIME}\n")
    session, = sessions(:copilot)

    assert_equal [PROJECT, "Cart: totals", moment(0)], [session.project_path, session.title, session.started_at]
    assert_equal %w[copilot --resume s1], reader(:copilot).resume_command
  end

  def test_flat_files_and_other_homes
    write("state/.copilot/session-state/old.jsonl", "")
    env["XDG_STATE_HOME"] = path("state")
    assert_equal %w[old], ids(:copilot)

    %w[s1/events.jsonl s1.jsonl flat.jsonl .locks/events.jsonl].each { |name| write("moved/session-state/#{name}", "") }
    env["COPILOT_HOME"] = path("moved")
    assert_equal [%w[flat s1], "events.jsonl"], [ids(:copilot), File.basename(reader(:copilot, "s1").session.path)]
  end

  def test_the_replies_judge_what_shutdown_totals_cover
    again = [reply(30), shutdown(1000, output: 30), event("session.resume")]
    runs = { "running" => [*again, reply(50), shutdown(2200, output: 80)],
             "each run's" => [*again, reply(50), shutdown(1200, output: 50)],
             "rewound" => [*again, reply(20), reply(30), shutdown(1200, output: 30)],
             "killed between" => [*again, reply(10), event("session.resume"), reply(40), shutdown(2200, output: 70)],
             "idle" => [reply(80), shutdown(2200, output: 80), event("session.resume"), shutdown(2200, output: 80)] }
    runs.each do |name, events|
      write_events(events)
      assert_equal [2200, 80], buckets(healthy(:copilot).usage).first(2), name
    end
  end

  def test_totals_of_any_size_cover_their_replies
    metrics = %w[m n].to_h { |model| [model, { usage: { outputTokens: 10**40 } }] }
    write_events([reply(5), event("session.shutdown", modelMetrics: metrics)])

    assert_equal 2 * (10**40), healthy(:copilot).usage.output
  end

  def test_a_killed_run_is_counted_from_the_database
    rows = [[1, 1000, 30], [20, 500, 30], [21, 7, 9]].map do |at, input, output|
      insert("assistant_usage_events", id: at, session_id: "s1", model: "m", created_at: iso(at), input_tokens: input,
                                       output_tokens: output)
    end
    sql(".copilot/session-store.db", TABLES + rows.join)
    write_events([reply(30), shutdown(1000, output: 30), event("session.resume").merge(timestamp: iso(10)), reply(30)])

    assert_equal [1507, 69], buckets(healthy(:copilot).usage).first(2)
  end

  def test_an_exit_code_is_found_wherever_it_is
    write_events([finished("a", result: { content: "broke\n<exited with exit code 2>" }),
                  finished("b", result: { content: "" }, toolTelemetry: { metrics: { exit_code: 1 } }),
                  finished("c", result: { content: "<exited with exit code 2>\n<exited with exit code 0>" })])

    assert_equal [true, true, false], error_marks(healthy(:copilot))
  end

  def test_an_old_subagent_is_known_by_its_call
    write_events([event("assistant.message", content: "Helping", parentToolCallId: "t1"), reply(1)])
    log = healthy(:copilot)

    assert_equal [%w[Done], %w[s1/t1], %w[Helping]], [texts(log), subagent_ids(log), texts(log.subagents.first)]
  end

  def test_attachments_timers_and_the_persons_own_commands
    write_events([event("user.message", content: "Look", attachments: [{ type: "selection", text: "a = 1" }]),
                  event("user.message", content: "Check the build", source: "schedule-1"),
                  event("tool.user_requested", toolCallId: "u1", toolName: "sh", arguments: { command: "make" })])
    log = healthy(:copilot)

    assert_equal [%w[Look], [["selection", "a = 1"]]], [prompts(log), others(log)]
    assert_equal [["sh", "u1", '{"command":"make"}']], calls(log)
  end

  def test_a_name_that_is_a_bare_command_gives_way_to_a_prompt
    write("#{FOLDER}/s1/workspace.yaml", "name: /init\n")
    write_events(["/init", "Fix it"].map { |content| event("user.message", content:) })

    assert_equal "Fix it", sessions(:copilot).first.title
  end

  def test_a_providers_error
    write_events([event("user.message", content: "Hello"), event("session.error", message: "out of quota")])

    assert_provider_error :copilot, "out of quota"
  end

  private

  def write_events(events, id: "s1") = write_lines("#{FOLDER}/#{id}/events.jsonl", events)
  def event(type, **data) = { type:, data:, id: thread_id(@events = @events.to_i + 1), timestamp: TIME }
  def finished(id, **data) = event("tool.execution_complete", toolCallId: id, **data)
  def reply(output) = event("assistant.message", content: "Done", model: "m", outputTokens: output)
  def spend(input) = event("session.usage_record", usage: { model: "m", inputTokens: input })

  def shutdown(input, model: "m", output: 0, **marks)
    event("session.shutdown", modelMetrics: { model => { usage: { inputTokens: input, outputTokens: output } } },
                              **marks)
  end
end
