# frozen_string_literal: true

require "test_helper"

class CodexCallsTest < HomeTest
  include ToolRecords

  def test_a_command_comes_without_its_shell
    inputs = [{ command: ["/bin/zsh", "-lc", "git push -f"] }, { command: ["rg", "-n", "two words"] },
              { cmd: "bash -c 'make all'" }, { cmd: "bash -c 'a' && b" }, { cmd: "bash setup.sh" },
              { command: ["powershell.exe", "-NoProfile", "-Command", "dir"] }]
    write_codex(inputs.map.with_index { |input, id| codex_call("c#{id}", "shell", input) })

    assert_equal ["git push -f", "rg -n 'two words'", "make all", "bash -c 'a' && b", "bash setup.sh", "dir"],
                 call_fields(:codex, :command)
  end

  def test_a_patch_is_an_edit_however_it_is_applied
    inside = PATCH.sub("app/", "")
    write_codex([codex_call("a", "apply_patch", PATCH), codex_call("b", "apply_patch", { input: PATCH }),
                 codex_call("c", "shell", { command: ["apply_patch", PATCH] }),
                 codex_call("d", "shell",
                            { command: ["bash", "-lc", "cd app && apply_patch <<'EOF'\n#{inside}EOF\n"] }),
                 codex_call("e", "exec_command", { cmd: "apply_patch '#{inside}'", workdir: "app" }),
                 codex_call("f", "exec", "const patch = #{PATCH.to_json};\ntext(await tools.apply_patch(patch))"),
                 codex_call("g", "exec", "await tools.apply_patch(`#{PATCH}`)")])

    assert_equal [[:edit, nil, ["/srv/shop/app/cart.rb"], PATCH_AS_DIFF]] * 7,
                 call_fields(:codex, :kind, :command, :files, :diff)
  end

  def test_a_command_that_only_mentions_a_patch_is_no_edit
    write_codex([codex_call("a", "exec_command", { cmd: "cat > apply_patch.md <<EOF\n#{PATCH}EOF" }),
                 codex_call("b", "exec_command", { cmd: "apply_patch <<EOF\n#{PATCH}EOF\nrake test" })])

    assert_equal %i[shell edit], call_fields(:codex, :kind)
    assert_match(/rake test\z/, call_fields(:codex, :command).last)
  end

  def test_a_patch_adds_deletes_and_moves_from_the_folder_of_its_turn
    patch = "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b\n" \
            "*** Update File: c\n*** Move to: d\n-1\n+2\n*** End Patch"
    write_codex([codex_line("turn_context", cwd: "/t"), codex_call("a", "apply_patch", patch),
                 codex_output("a", "Done")])

    assert_equal [%w[/t/a /t/b /t/c /t/d]], call_fields(:codex, :files)
    assert_equal([["/t/a", nil, 1, 0], ["/t/b", nil, 0, nil], ["/t/c", "/t/d", 1, 1]],
                 Sessions.changes(env:).map { |change| change.to_h.values_at(:path, :moved_to, :added, :removed) })
    assert_equal ["/t/c"], Sessions.changes("/t/d", env:).map(&:path)
  end

  def test_a_script_has_what_its_events_say
    change = { "/srv/shop/a.rb" => { type: "update", unified_diff: "@@ -7 +7 @@\n-a\n+b\n" } }
    duration = { secs: 1, nanos: 0 }
    ran = lambda do |id, exit_code|
      codex_item(type: "CommandExecution", id:, command: ["sh", "-c", id], exit_code:, duration:)
    end
    write_codex([codex_call("a", "exec", "run(anything)"), codex_item(type: "FileChange", id: "x", changes: change),
                 ran.call("rake", 3), ran.call("ls", 0),
                 codex_output("a", "Script completed\nWall time 9.0 seconds\nOutput:\n"),
                 codex_call("b", "exec", "await tools.exec_command({cmd: 'echo \\'a\\'', note: \"cmd: 'no'\"})")])

    assert_equal [[:edit, :failed, 3, "rake\nls", 2.0], [:shell, :unanswered, nil, "echo 'a'", nil]],
                 call_fields(:codex, :kind, :status, :exit_code, :command, :duration)
    assert_equal ["--- /srv/shop/a.rb\n+++ /srv/shop/a.rb\n@@ -7 +7 @@\n-a\n+b\n"], Sessions.changes(env:).map(&:diff)
  end

  def test_the_text_of_an_output_tells_how_it_went
    long = "é" * 500
    outputs = ["Exit code: 2\nWall time: 1.5 seconds\nOutput:\n#{long}", "Exit code: 0\nOutput:\nExit code: 9\n#{long}",
               JSON.generate(output: long, metadata: { exit_code: 4, duration_seconds: 0.25 }),
               "Command: #{long}\nProcess exited with code 5\nOutput:\n", "exec command rejected by user",
               "exec_command failed: #{long} Rejected(\"rejected by user\")", "failed to parse function arguments: EOF",
               "Wall time: 3.0 seconds\naborted by user"]
    write_codex(outputs.flat_map.with_index { |text, id| [codex_call(id, "shell", {}), codex_output(id, text)] })

    assert_equal [[:failed, 2, 1.5], [:ok, 0, nil], [:failed, 4, 0.25], [:failed, 5, nil], [:denied, nil, nil],
                  [:denied, nil, nil], [:failed, nil, nil], [:unanswered, nil, 3.0]],
                 call_fields(:codex, :status, :exit_code, :duration)
  end

  def test_a_command_that_outlives_its_call_fails_in_the_call_that_sees_it_end
    running = "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n"
    write_codex([codex_call("a", "exec_command", { cmd: "rake test" }), codex_output("a", running),
                 codex_call("b", "write_stdin", { session_id: 7 }), codex_output("b", running),
                 codex_call("c", "write_stdin", { session_id: 7 }),
                 codex_output("c", "Process exited with code 1\nOutput:\n")])

    assert_equal [["rake test", :ok], [nil, :ok], ["rake test", :failed]], call_fields(:codex, :command, :status)
  end

  def test_a_namespace_is_kept_and_a_web_search_needs_no_output
    write_codex([codex_call("a", "shell", { command: "x" }, namespace: "mcp__box__"),
                 codex_line("response_item", type: "web_search_call", status: "completed", action: { query: "ruby" })])

    assert_equal [["mcp__box__shell", :other, :unanswered], ["web_search", :web, :ok]],
                 call_fields(:codex, :name, :kind, :status)
    assert_includes Sessions.export("latest", env:), "mcp__box__shell"
  end

  def test_a_copy_does_not_make_an_old_call_recent
    steps = ->(at) { [codex_call("a", "shell", { command: "ls" }, at:), codex_output("a", "", at:)] }
    write_codex(steps.call(TIME))
    later = "2026-03-09T09:00:00Z"
    fork = [*steps.call(later), codex_call("b", "shell", { command: "pwd" }, at: later)]
    write_codex(fork, number: 2,
                      forked_from_id: thread_id(1))
    File.utime(Time.utc(2026, 3, 3), Time.utc(2026, 3, 3), sessions(:codex).min_by(&:id).path)

    assert_equal ["pwd"], Sessions.tool_calls(since: "2026-03-08", env:).map(&:command).to_a
  end
end
