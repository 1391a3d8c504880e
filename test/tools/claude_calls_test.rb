# frozen_string_literal: true

require "test_helper"

class ClaudeCallsTest < HomeTest
  include Conversations
  include ToolRecords

  def test_a_call_has_its_result_its_place_and_its_prompt
    write_claude([claude_user("Run the tests"), claude_call("a", "Bash", { command: "rake" }, timestamp: iso(1)),
                  claude_reply("Waiting"), claude_result("a", "Exit code 2\nno", failed: true, timestamp: iso(9000))])
    call = reader(:claude).tool_calls.first

    assert_equal({ index: 1, id: "a", name: "Bash", kind: :shell, status: :failed, exit_code: 2, command: "rake",
                   files: [],
                   at: moment(1), finished_at: moment(9000), duration: nil, input: { "command" => "rake" },
                   output: "Exit code 2\nno", diff: nil }, call.to_h.except(:session))
    assert_equal ["Run the tests", "claude:s1"], [call.prompt, call.uid]
    assert_equal [call], Sessions.tool_calls(env:).to_a
    assert((call in { kind: :shell, exit_code: 2 }))
  end

  def test_the_index_follows_the_readers_options
    write_claude([{ type: "system", subtype: "note" }, *claude_bash("a", "ls")])

    assert_equal([0, 1], [false, true].map { |include_events| reader(:claude, include_events:).tool_calls.first.index })
  end

  def test_a_refusal_is_no_failure
    refusal = "The user doesn't want to proceed with this tool use."
    write_claude([*claude_bash("a", "rm x", refusal, failed: true), *claude_bash("b", "cat note", refusal),
                  *claude_bash("c", "rm y", "no", failed: true, permissionDecision: { decision: "reject" }),
                  *claude_bash("d", "false", "Exit code 1\n#{refusal}", failed: true), claude_call("e", "Bash", {})])

    assert_equal %i[denied ok denied failed unanswered], call_fields(:claude, :status)
  end

  def test_an_edit_has_the_recorded_diff_or_else_that_of_its_pieces
    hunk = { oldStart: 40, oldLines: 2, newStart: 40, newLines: 2, lines: [" keep", "-a", "+b"] }
    pieces = [{ old_string: "one", new_string: "two" }, { old_string: "x\ny", new_string: "x" }]
    write_claude([claude_call("a", "Edit", { file_path: "/srv/a.rb", old_string: "a", new_string: "b" }),
                  claude_result("a", "", toolUseResult: { filePath: "/srv/a.rb", structuredPatch: [hunk] }),
                  claude_call("b", "MultiEdit", { file_path: "../b.rb", edits: pieces }, cwd: "/srv/shop/lib")])

    assert_equal ["--- /srv/a.rb\n+++ /srv/a.rb\n@@ -40,2 +40,2 @@\n keep\n-a\n+b\n",
                  "--- /srv/shop/b.rb\n+++ /srv/shop/b.rb\n@@ -1 +1 @@\n-one\n+two\n@@ -1,2 +1 @@\n x\n-y\n"],
                 call_fields(:claude, :diff)
  end

  def test_a_servers_tool_keeps_its_server_and_is_of_no_kind
    write_claude([claude_call("a", "mcp__files__Read", { file_path: "/x" }),
                  claude_reply([{ type: "mcp_tool_use", id: "b", name: "Bash", server_name: "box", input: {} }])])

    assert_equal [["mcp__files__Read", :other, []], ["mcp__box__Bash", :other, []]],
                 call_fields(:claude, :name, :kind, :files)
  end

  def test_a_result_is_found_however_much_comes_before_it
    between = Array.new(12) { |number| claude_bash("b#{number}", "cat big", "x" * 1_000_000) }.flatten
    write_claude([claude_call("never", "Bash", {}), claude_call("slow", "Agent", {}), *between,
                  claude_result("slow", "done", toolUseResult: { totalDurationMs: 1500 })])
    calls = call_fields(:claude, :id, :status, :duration)

    assert_equal [["never", :unanswered, nil], ["slow", :ok, 1.5], ["b0", :ok, nil]], calls.first(3)
    assert_equal 14, calls.size
  end

  def test_a_windows_path_is_resolved_by_its_own_rules
    write_claude([claude_call("a", "Read", { file_path: "lib/../a.rb" }, cwd: "C:\\w\\App")])

    assert_equal [["C:\\w\\App\\a.rb"]], call_fields(:claude, :files)
    assert_equal([1, 0], %w[c:/w/app C:/w/ap].map { |file| Sessions.tool_calls(file:, env:).count })
  end

  def test_damage_is_a_warning_of_the_reader
    write_claude([*claude_bash("a", "ls"), "{broken\n", *claude_bash("b", "pwd")])
    log = reader(:claude)

    assert_equal %w[a b], log.tool_calls.map(&:id)
    assert_match(/line 3/, log.warnings.first)
  end
end
