# frozen_string_literal: true

require "test_helper"

class GrokTest < HomeTest
  include Conversations

  GROUP = ".grok/sessions/%2Fsrv%2Fshop"

  def test_chunks_are_joined_within_a_prompt
    write_session([prompt("One", 0), prompt("Two", 1), chunk("agent_thought", "Look"), chunk("agent_message", "Hel"),
                   update("plan"), chunk("agent_message", "lo"), update("turn_completed", agent_result: "Hello")])
    log = healthy(:grok)

    assert_equal [["One", "Two", "", "Hello"], %w[Look]], [texts(log), thoughts(log)]
    assert_equal [moment(1), 2], [log.messages.last.at, log.messages.last.raw["_records"].size]
  end

  def test_a_call_has_one_result_and_may_get_its_input_late
    content = [{ type: "content", content: { type: "text", text: "ok" } }]
    write_session([update("tool_call", toolCallId: "c1", title: "Label", _meta: { "x.ai/tool" => { name: "ls" } }),
                   update("tool_call", toolCallId: "c2", title: "read", rawInput: { a: 1 }),
                   progress("c1", status: "in_progress", rawInput: {}), progress("c1", status: "completed", content:),
                   progress("c1", status: "completed", content:),
                   progress("c2", status: "failed", rawInput: { a: 2 }, rawOutput: { code: 1 })])
    log = healthy(:grok)

    assert_equal [%w[ls c1 {}], ["read", "c2", '{"a":1}']], calls(log)
    assert_equal [["c1", "ok", false], ["c2", '{"code":1}', true]], results(log)
  end

  def test_only_what_a_person_typed_is_a_prompt
    write_session([prompt("Wake up", 0, hideFromScrollback: true),
                   prompt("Steps", 1, content: { displayText: "/review" }),
                   prompt("ls", 2, content: { bash_command: "ls" }),
                   chunk("user_message", "The user says:\n<user_query>Stop</user_query>\nObey.")])

    assert_equal %w[/review Stop], prompts(healthy(:grok))
  end

  def test_a_rewind_drops_the_turn_but_not_its_cost
    write_session([prompt("Kept", 0), turn("p1", 100), prompt("Undone", 1), turn("p2", 20),
                   update("rewind_marker", target_prompt_index: 1), prompt("Instead", 1),
                   update("rewind_marker", target_prompt_index: 9)])
    log = healthy(:grok)

    assert_equal [%w[Kept Instead], 120], [prompts(log), log.usage.input]
  end

  def test_bare_lines_and_one_compaction
    kinds = %w[auto_compact_started compaction_checkpoint auto_compact_completed]
    write_session([prompt("Hello", 0), *kinds.map { |kind| update(kind) }].map { |line| line[:params] })
    log = healthy(:grok)

    assert_equal [%w[Hello], 1], [prompts(log), log.compactions.size]
  end

  def test_the_history_stands_in_where_there_are_no_updates
    write_session(nil)
    write_json("#{GROUP}/s1/signals.json", { compactionCount: 2 })
    write_lines("#{GROUP}/s1/chat_history.jsonl",
                [{ type: "user", content: "<user_info>x</user_info>" },
                 { type: "user", content: "Rules", synthetic_reason: "new" },
                 { type: "user", content: [{ type: "text", text: "<user_query>Hello</user_query>" }] },
                 { type: "reasoning", summary: [{ text: "Look" }] },
                 { type: "assistant", content: "", tool_calls: [{ id: "c1", name: "ls", arguments: "{" }] },
                 { type: "tool_result", tool_call_id: "c1", content: "ok" },
                 { role: "assistant", reasoning_content: "Old",
                   tool_calls: [{ id: "c2", function: { name: "cat", arguments: "{}" } }] },
                 { role: "tool", tool_call_id: "c2", content: "fine" }])
    log = healthy(:grok)

    assert_equal [%w[Hello], %w[Look Old], 2], [prompts(log), thoughts(log), log.compactions.size]
    assert_equal [[["ls", "c1", "{"], %w[cat c2 {}]], [["c1", "ok", false], ["c2", "fine", false]]],
                 [calls(log), results(log)]
  end

  def test_buckets_are_disjoint_and_the_breakdown_is_not_extra
    counts = { inputTokens: 100, outputTokens: 30, cachedReadTokens: 60, cacheCreationTokens: 10, reasoningTokens: 12 }
    write_session([update("turn_completed",
                          usage: { **counts, costUsdTicks: 5 * (10**9), modelUsage: { built: counts } })])
    log = healthy(:grok)

    assert_equal [[30, 18, 60, 10, 12], 0.5, %w[built]], [buckets(log.usage), log.usage.cost, log.models]
  end

  def test_usage_comes_from_the_best_source_alone
    write_session([prompt("Hello", 0)])
    write_lines(".grok/logs/unified.jsonl",
                %w[s1 other].map { |sid| { sid:, msg: "shell.turn.inference_done", ctx: { prompt_tokens: 3 } } })
    assert_equal 3, total_input

    write_json("#{GROUP}/s1/usage.json", { session: { inputTokens: 20 }, turns: [{ inputTokens: 20 }] })
    assert_equal 20, total_input

    write_session([turn("p1", 100)])
    assert_equal 100, total_input
  end

  def test_a_fork_does_not_spend_its_copies_and_a_lookalike_does
    write_session([turn("p1", 100)])
    write_session([turn("p1", 100), turn("p2", 20, at: 70)], id: "fork", session_kind: "fork", parent_session_id: "s1",
                                                             forked_at: iso(60))
    write_session([turn("p3", 100)], id: "alike")

    assert_equal [20, nil], [healthy(:grok, "fork").usage.input, reader(:grok, "fork").parent_id]
    assert_equal({ "grok:alike" => 100, "grok:fork" => 20, "grok:s1" => 100 }, input_by(:session))
  end

  def test_only_a_foreground_subagent_comes_off_its_parents_figure
    spawned = %w[near far].map { |id| update("subagent_spawned", child_session_id: id) }
    write_session([*spawned, update("subagent_finished", child_session_id: "near"), turn("p1", 120, at: 10)])
    { "near" => [20, 5], "far" => [3, 50] }.each do |id, (input, at)|
      write_json("#{GROUP}/s1/subagents/#{id}/meta.json", { child_session_id: id })
      write_session([prompt("Task", 0), turn(id, input, at:)], id:, session_kind: "subagent")
    end

    assert_equal({ "grok:far" => 3, "grok:near" => 20, "grok:s1" => 100 }, input_by(:session))
    assert_equal %w[far near], subagent_ids(healthy(:grok, "s1"))
    assert_equal ["s1", []], [reader(:grok, "near").parent_id, prompts(reader(:grok, "near"))]
  end

  def test_projects_titles_and_the_override
    write_json("moved/sessions/%2Fsrv%2Fa+b/s1/summary.json", { generated_title: "", session_summary: "Summary" })
    write_json("moved/sessions/long-0123456789abcdef/s2/summary.json", { generated_title: "Generated" })
    write("moved/sessions/long-0123456789abcdef/.cwd", "/srv/long\n")
    env["GROK_HOME"] = path("moved")

    assert_equal([["/srv/a+b", "Summary"], ["/srv/long", "Generated"]],
                 sessions(:grok).sort_by(&:id).map { |session| [session.project_path, session.title] })
    assert_equal %w[grok --resume s1], reader(:grok, "s1").resume_command
  end

  def test_a_result_has_what_only_its_raw_output_holds
    shown = ->(block) { [{ type: "content", content: block }] }
    ended = { "a" => { content: shown[{ type: "text", text: "1 match" }], rawOutput: { stdout: "a.rb:é".bytes } },
              "b" => { rawOutput: { type: "Bash", output: "broke".bytes, exit_code: 2 } },
              "c" => { content: shown[{ type: "image", data: PNG, mimeType: "image/png" }], rawOutput: { data: PNG } },
              "d" => { content: [{ type: "diff", path: "a.rb", oldText: "1", newText: "2" }] } }
    write_session(ended.map { |id, fields| progress(id, status: "completed", **fields) })
    log = healthy(:grok)

    assert_equal [["a", "1 match\na.rb:é", false], ["b", "broke", true], ["c", "", false],
                  ["d", "--- a.rb\n+++ a.rb\n-1\n+2", false]], results(log)
    assert_equal [PNG], pictures(log)
  end

  def test_a_timers_prompt_was_not_typed
    write_session([prompt("One", 0), prompt("Check", 1, content: { displayText: "Check", displayAsCron: true })])

    assert_equal %w[One], prompts(healthy(:grok))
  end

  def test_a_providers_error
    write_session([prompt("One", 0), update("retry_state", type: "exhausted", reason: "out of quota"),
                   update("turn_completed", stop_reason: "error", agent_result: "out of quota")])

    assert_provider_error :grok, "out of quota"
  end

  def test_a_resumed_subagent_belongs_to_the_session_that_lists_it
    write_session([prompt("One", 0)])
    write_session([prompt("More", 0)], id: "s3", session_kind: "subagent_resume", parent_session_id: "s2")
    write_json("#{GROUP}/s1/subagents/s3/meta.json", { child_session_id: "s3" })

    assert_equal "s1", reader(:grok, "s3").session.parent_id
  end

  def test_expiry
    write_session([prompt("One", 0)])
    assert_equal 30, days_kept(:grok)
    write(".grok/config.toml", "[other]\ncleanup_ttl_days = 1\n[storage]\ncleanup_ttl_days = 90 # long\n")
    assert_equal 90, days_kept(:grok)
  end

  private

  def progress(id, **fields) = update("tool_call_update", toolCallId: id, **fields)
  def turn(id, input, at: 1) = update("turn_completed", at:, prompt_id: id, usage: { inputTokens: input })
  def chunk(kind, text) = update("#{kind}_chunk", content: { type: "text", text: })

  def prompt(text, index, content: {}, **meta)
    update("user_message_chunk", content: { type: "text", text:, _meta: content },
                                 _meta: { promptIndex: index, **meta })
  end

  def update(kind, at: 1, **fields)
    { timestamp: 1, params: { update: { sessionUpdate: kind, **fields }, _meta: { agentTimestampMs: millis(at) } } }
  end

  def write_session(updates, id: "s1", **summary)
    write_json("#{GROUP}/#{id}/summary.json", { info: { id:, cwd: PROJECT }, created_at: TIME, **summary })
    write_lines("#{GROUP}/#{id}/updates.jsonl", updates) if updates
  end
end
