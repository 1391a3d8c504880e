# frozen_string_literal: true

require "test_helper"

class ClaudeTest < HomeTest
  include Conversations

  FOLDER = ".claude/projects/-srv-shop"

  def test_bookkeeping_is_skipped_in_silence_and_does_not_hide_the_project
    kinds = %w[queue-operation last-prompt mode permission-mode atis-latch tools-used call-started cost-state agent-name
               file-history-snapshot file-history-delta api-request-route api-request-shape api-request-blob api-request
               summary progress tag agent-color agent-setting pr-link attribution-snapshot worktree-state relocated
               content-replacement bridge-session fork-context-ref isolation-latch frame-link history-suppression
               continued-in saved_hook_context]
    write_claude([*kinds.map { |type| { type:, message: { role: "user", content: "echo", usage: tokens(9) } } },
                  { type: "system", subtype: "turn_duration" }, { type: "attachment", attachment: { type: "date" } },
                  claude_user("Hello")])
    log = healthy(:claude)

    assert_equal [[:user, "Hello"]], dialogue(log)
    assert_equal PROJECT, log.session.project_path
    assert_nil log.usage
  end

  def test_an_unknown_type_is_kept_with_a_warning
    write_claude([{ type: "hologram" }])
    log = reader(:claude)

    assert_equal [:unknown], log.messages.map(&:role)
    assert_match(/line 1.*hologram/, log.warnings.join)
  end

  def test_what_nobody_typed_is_no_prompt
    notices = ["[Request interrupted by user for tool use]", "<local-command-stdout>ok</local-command-stdout>",
               "<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>", "Stop hook feedback:\nlint failed",
               "<task-notification>\n<status>done</status>\n</task-notification>\nRead the output file: /tmp/a"]
    write_claude([*notices.map { |text| claude_user(text) }, claude_user("Context", isMeta: true),
                  claude_user("Summary", isCompactSummary: true), claude_user("Wake", origin: { kind: "cron" }),
                  claude_user([{ type: "tool_result", tool_use_id: "t1", content: "" }, text("Tool loaded.")])])
    log = healthy(:claude)

    assert_equal 9, log.messages.size
    assert_empty prompts(log)
  end

  def test_prompts_lose_their_wrappers_part_by_part
    command = "<command-message>review</command-message>\n<command-name>/review</command-name>\n" \
              "<command-args>cart.rb</command-args>"
    write_claude([claude_user([text("<ide_opened_file>cart.rb</ide_opened_file>"), text("Fix it")]),
                  claude_user("<system-reminder>Plan</system-reminder>\nGo on"), claude_user(command),
                  claude_user("Why is <system-reminder>this</system-reminder> here?")])

    assert_equal ["Fix it", "Go on", "/review cart.rb", "Why is <system-reminder>this</system-reminder> here?"],
                 prompts(healthy(:claude))
  end

  def test_a_prompt_queued_during_a_turn_comes_once
    queued = lambda { |prompt, mode|
      { type: "attachment", attachment: { type: "queued_command", prompt:, commandMode: mode } }
    }
    write_claude([{ type: "queue-operation", content: "Also tests" }, queued.call("Also tests", "prompt"),
                  queued.call("Build done", "task-notification")])

    assert_equal ["Also tests"], prompts(healthy(:claude))
  end

  def test_blocks_and_error_marks
    document = { type: "document", source: { type: "text", data: "Terms" } }
    write_claude([claude_user([document, { type: "image", source: { type: "base64", data: "AA==" } }]),
                  claude_reply([{ type: "thinking", thinking: "Look" },
                                { type: "tool_use", id: "t1", name: "Bash", input: { command: "ls" } }]),
                  claude_user([{ type: "tool_result", tool_use_id: "t2", content: [text("fine")] },
                               { type: "tool_result", tool_use_id: "t1", content: "denied", is_error: true }])])
    log = healthy(:claude)

    assert_equal([[:unknown, "Terms"], [:image, nil]], log.messages.first.parts.map { |part| [part.type, part.text] })
    assert_equal ["Look"], thoughts(log)
    assert_equal [["Bash", "t1", '{"command":"ls"}']], calls(log)
    assert_equal [["t2", "fine", false], ["t1", "denied", true]], results(log)
  end

  def test_a_compaction_keeps_the_earlier_rows_and_a_row_written_twice_comes_once
    first = claude_user("One", uuid: "u1")
    write_claude([first, { type: "system", subtype: "compact_boundary", timestamp: iso(5), uuid: "u2" }, first,
                  claude_user("One", uuid: "u3")])
    log = healthy(:claude)

    assert_equal %w[One One], prompts(log)
    assert_equal [moment(5)], log.compactions.map(&:at)
  end

  def test_a_response_counts_once_at_its_final_size
    last = tokens(10, output_tokens: 50, cache_read_input_tokens: 7, cache_creation_input_tokens: 3,
                      output_tokens_details: { thinking_tokens: 20 })
    write_claude([claude_reply("A", usage: tokens(10)), claude_reply("B", usage: last),
                  claude_reply("Error", id: "x", model: "<synthetic>", usage: tokens(0, output_tokens: 0))])
    log = healthy(:claude)

    assert_equal [10, 30, 7, 3, 20], buckets(log.usage)
    assert_equal ["claude-test"], log.models
  end

  def test_a_fork_does_not_spend_what_it_copied
    parent, fork, branch, resumed = (1..4).map { |number| thread_id(number) }
    write_claude([spend("m1", 100, sessionId: parent)], id: parent)
    write_claude([spend("m1", 100, sessionId: fork, requestSessionId: parent), spend("m2", 20)], id: fork)
    write_claude([spend("m1", 100, forkedFrom: { sessionId: parent }), spend("m3", 3)], id: branch)
    write_claude([spend("m1", 100, sessionId: parent), spend("m4", 4, sessionId: resumed)], id: resumed)
    spent = { parent => 100, fork => 20, branch => 3, resumed => 4 }

    spent.each { |id, input| assert_equal input, healthy(:claude, id).usage.input }
    assert_equal spent.transform_keys { |id| "claude:#{id}" }, input_by(:session)
  end

  def test_copies_count_once_when_unmarked_or_when_the_original_is_gone
    write_claude([spend("m1", 100, requestId: "r1"), spend("m2", 20, forkedFrom: { sessionId: "gone" })], id: "a")
    write_claude([spend("m1", 100, requestId: "r2", timestamp: iso(60)),
                  spend("m2", 20, forkedFrom: { sessionId: "gone" })], id: "b")

    assert_equal 120, total_input
  end

  def test_sessions_that_are_merely_alike_both_count
    %w[a b].each { |id| write_claude([spend("msg_#{id}", 100)], id:) }

    assert_equal 200, total_input
  end

  def test_a_folder_reached_through_two_links_counts_once
    write_claude([spend(nil, 100)])
    File.symlink(path(FOLDER), path(".claude/projects/-srv-alias"))

    assert_equal 100, total_input
  end

  def test_subagents_at_any_depth_have_their_own_usage
    write_claude([spend("m1", 100), spend("m2", 20, isSidechain: true)])
    write_lines("#{FOLDER}/s1/subagents/agent-a.jsonl", [claude_user("Search", isSidechain: true), spend("m2", 20)])
    write_json("#{FOLDER}/s1/subagents/agent-a.meta.json", { description: "Find prices" })
    write_lines("#{FOLDER}/s1/subagents/workflows/w1/agent-b.jsonl", [spend("m3", 3)])
    write_lines("#{FOLDER}/s1/subagents/workflows/w1/journal.jsonl", [{ type: "started" }])
    write_lines("#{FOLDER}/s1/subagents/model-calls/calls.jsonl.record", [spend("m4", 4000)])
    log = healthy(:claude)
    child = log.subagents.first

    assert_equal [%w[s1], %w[agent-a agent-b]], [ids(:claude), subagent_ids(log)]
    assert_equal ["s1", "Find prices", [], nil], [child.parent_id, child.title, prompts(child), child.resume_command]
    assert_equal [100, 20, 123], [log.usage.input, child.usage.input, total_input]
  end

  def test_subagent_files_that_a_branch_copied_count_once
    [1, 2].each do |number|
      write_claude([claude_user("Hello")], id: thread_id(number))
      write_lines("#{FOLDER}/#{thread_id(number)}/subagents/agent-a.jsonl", [spend("m1", 7, sessionId: thread_id(1))])
    end

    assert_nil reader(:claude, thread_id(2)).subagents.first.usage
    assert_equal 7, total_input
  end

  def test_old_subagents_stay_listed_and_name_their_parent
    write_claude([spend("m1", 100)])
    write_claude([spend("m2", 20, sessionId: "s1", isSidechain: true)], id: "agent-old")

    assert_equal [%w[agent-old s1], %w[agent-old]], [ids(:claude), subagent_ids(reader(:claude, "s1"))]
    assert_equal ["s1", nil], sessions(:claude).sort_by(&:id).map(&:parent_id)
    assert_equal [20, 120], [healthy(:claude, "agent-old").usage.input, total_input]
  end

  def test_titles_in_order_of_preference
    rows = [{ type: "summary", summary: "Another file" }, claude_user("<command-name>/clear</command-name>"),
            claude_user("First prompt")]
    write_claude(rows, id: "a")
    write_claude([*rows, { type: "ai-title", aiTitle: "Generated" }], id: "b")
    write_claude([{ type: "custom-title", customTitle: "Old" }, { type: "custom-title", customTitle: "Chosen" },
                  { type: "ai-title", aiTitle: "Generated" }], id: "c")

    assert_equal ["First prompt", "Generated", "Chosen"], sessions(:claude).sort_by(&:id).map(&:title)
  end

  def test_a_spill_is_found_after_the_home_has_moved
    pointer = "<persisted-output>\nOutput too large. Full output saved to: /old/s1/tool-results/big.txt\n\nPreview"
    write_claude([claude_user([{ type: "tool_result", tool_use_id: "t1", content: pointer }])])
    write("#{FOLDER}/s1/tool-results/big.txt", "everything")

    assert_equal [["t1", "everything", false]], results(healthy(:claude))
    assert_equal [["t1", pointer, false]], results(healthy(:claude, resolve_spills: false))
  end

  def test_homes_in_order_of_preference
    write_lines(".config/claude/projects/-p/config.jsonl", [])
    write_json(".claude/settings.json", {})
    assert_equal %w[config], ids(:claude)

    write_claude([])
    %w[s1.jsonl.superseded-1 s1.jsonl.compact.tmp.1 sessions-index.json].each do |name|
      write("#{FOLDER}/#{name}", "{}")
    end
    assert_equal %w[config s1], ids(:claude).sort

    write_lines("moved/projects/-p/moved.jsonl", [])
    env["CLAUDE_CONFIG_DIR"] = path("moved")
    assert_equal %w[moved], ids(:claude)
  end

  def test_expiry_and_resuming
    write_claude([])
    assert_equal [30, %w[claude --resume s1]], [days_kept(:claude), reader(:claude).resume_command]

    write_json(".claude/settings.json", { cleanupPeriodDays: 90 })
    assert_equal 90, days_kept(:claude)
  end

  def test_the_advisor_is_a_request_of_its_own
    steps = [{ type: "message", input_tokens: 10 }, { type: "advisor_message", model: "big", input_tokens: 900 }]
    write_claude([claude_reply("Plan", usage: tokens(10, iterations: steps), requestId: "r")] * 2)

    assert_equal({ "claude-test" => 10, "big" => 900 }, input_by(:model))
    assert_equal 910, healthy(:claude).usage.input
  end

  def test_a_gateway_that_reuses_an_id_has_each_response_counted_once
    rows = [["a", nil, 100], ["b", "a", 100], ["c", "result", 100], ["d", "prompt", 20]]
           .map { |uuid, parent, input| spend("relay", input, uuid:, parentUuid: parent) }
    write_claude(rows)
    write_claude(rows, id: "fork")
    write_claude([spend("relay", 3, uuid: "e")], id: "other")

    assert_equal [120, 123], [reader(:claude, "s1").usage.input, total_input]
  end

  def test_two_responses_with_one_uuid_are_two_messages
    write_claude(%w[a b].map { |id| claude_reply("Done", id:, uuid: "u") })

    assert_equal %w[Done Done], texts(healthy(:claude))
  end

  def test_no_block_of_a_result_is_lost
    blocks = [text("Found"), { type: "search_result", content: [text("quokka")] }, { type: "hologram", name: "h" },
              { type: "document", source: { type: "text", data: "wombat" } },
              { type: "image", source: { media_type: "image/png", data: PNG } }]
    write_claude([claude_user([{ type: "tool_result", tool_use_id: "c1", content: blocks }]),
                  claude_reply([{ type: "compaction", content: "So far" }, { type: "fallback" }])])
    log = healthy(:claude)

    assert_equal [[["c1", "Found\nquokka\nwombat", false]], [PNG]], [results(log), pictures(log)]
    assert_equal [%w[hologram h], ["compaction", "So far"], ["fallback", nil]], others(log)
  end

  def test_a_providers_error
    write_claude([claude_user("Hello"),
                  { type: "system", subtype: "api_error", error: { error: { error: { message: "out of quota" } } } }])

    assert_provider_error :claude, "out of quota"
  end

  def test_desktop_sessions_expire_only_by_their_own_setting
    [%w[claude-desktop cli], %w[cli local-agent]].each do |first, last|
      write_claude([claude_user("One", entrypoint: first), claude_user("x" * 9000), claude_user("", entrypoint: last)])
      write_json(".claude/settings.json", { cleanupPeriodDays: 7 })
      assert_nil days_kept(:claude)
      write_json(".claude/settings.json", { desktopSessionCleanupPeriodDays: 90 })
      assert_equal 90, days_kept(:claude)
    end
    write_claude(%w[cli claude-desktop cli].map { |entrypoint| claude_user("One", entrypoint:) })
    assert_equal 30, days_kept(:claude)
  end

  def test_a_moved_session_belongs_to_its_last_project
    moves = ["/srv/between", PROJECT].map { |folder| { type: "relocated", relocatedCwd: folder } }
    write_claude([claude_user("One", cwd: "/srv/before"), *moves])

    assert_equal PROJECT, healthy(:claude).session.project_path
  end

  def test_an_old_summary_titles_the_session_that_it_names
    write_claude([claude_user("One", uuid: "a")])
    write_claude([{ type: "summary", summary: "About one", leafUuid: "a" }, claude_user("Two", uuid: "b")], id: "s2")

    assert_equal({ "s1" => "About one", "s2" => "Two" }, sessions(:claude).to_h { [_1.id, _1.title] })
  end

  def test_a_command_is_a_title_only_if_it_was_answered_or_is_all_there_is
    titles = { ["/model opus", "Fix it"] => "Fix it", ["/review 12", :reply, "Yes"] => "/review 12",
               ["/init", :reply, "Go on"] => "Go on", ["/clear", "/model opus"] => "/clear",
               ["/etc/hosts", "Why?"] => "/etc/hosts" }
    titles.each do |turns, title|
      write_claude(turns.map { |turn| turn == :reply ? claude_reply("Done") : claude_user(turn) })
      assert_equal title, sessions(:claude).first.title
    end
  end

  private

  def text(text) = { type: "text", text: }
  def tokens(input, **more) = { input_tokens: input, output_tokens: 1, **more }
  def spend(id, input, **more) = claude_reply("Done", id:, usage: tokens(input), **more)
end
