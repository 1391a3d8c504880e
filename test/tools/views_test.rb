# frozen_string_literal: true

require "test_helper"

# The commands +tools+ and +changes+, and calls in +show+ and the exports.
class ToolViewsTest < HomeTest
  include Conversations
  include ToolRecords

  def setup
    write_claude([claude_user("Round the total"),
                  *claude_edit("a", "/srv/shop/cart.rb", "keep\nsum", "keep\nsum.round <b>"),
                  *claude_bash("b", "rake test", "Exit code 1\n1\n2\n3\n\n4\n\e[31m5 failures\e[0m \e]0;x",
                               failed: true),
                  *claude_bash("c", "rm -r app", "The user doesn't want to proceed", failed: true),
                  *claude_bash("d", "rake test", toolUseResult: { durationMs: 61_000 })])
  end

  def test_tools_is_a_table_that_marks_a_partial_time
    run = cli("tools")

    assert_equal <<~TEXT, run.out
      TOOL   CALLS  FAILED  DENIED    TIME
      Bash       3       1       1  1m 1s+
      Edit       1       0       0       -
      TOTAL      4       1       1  1m 1s+
    TEXT
    assert_equal [0, "the logs time 1 of the calls; + marks a time that leaves others out\n"], [run.status, run.err]
    assert_equal [{ "group" => "rake test", "calls" => 2, "failed" => 1, "denied" => 0, "unanswered" => 0, "timed" => 1,
                    "duration" => 61.0 }], cli("tools", "--by", "command", "--limit", "1", "--json").json
  end

  def test_failed_lists_each_failure_with_the_end_of_its_output
    heading, origin, *output = cli("tools", "--failed").out.lines(chomp: true)

    assert_equal ["✗ Bash rake test  exit 1", "claude:s1"], [heading, origin.split.last]
    assert_equal ["1", "2", "3", "4", "5 failures \\e]0;x"], output.map(&:strip)
    assert_equal([["b", 1, "failed"]],
                 cli("tools", "--failed", "--json").json.map { _1.values_at("id", "exit_code", "status") })
  end

  def test_mistakes_and_empty_answers_say_so
    assert_equal [1, %(unknown group "day" (use tool, command, file, agent)\n)],
                 cli("tools", "--by", "day").then { [_1.status, _1.err] }
    assert_equal 1, cli("tools", "--by", "tool", "--failed").status
    assert_equal [0, "", "no tool calls found\n"], cli("tools", "--kind", "web").to_h.values
    assert_match(/\Ano edits found; changes made by shell commands/, cli("changes", "/elsewhere").err)
  end

  def test_changes_has_the_session_the_lines_and_the_prompt
    run = cli("changes", "/srv/shop", "--patch")

    assert_equal <<~TEXT, run.out
      /srv/shop/cart.rb  +1 -1
        #{moment(0).getlocal.strftime("%F %R")}  claude:s1
        Round the total
      --- /srv/shop/cart.rb
      +++ /srv/shop/cart.rb
      @@ -1,2 +1,2 @@
       keep
      -sum
      +sum.round <b>
    TEXT
    assert_equal "changes made by shell commands, other than patches, are not seen\n", run.err
    assert_equal([["claude:s1", 1, 1, "Round the total"]],
                 cli("changes", "--json").json.map { _1.values_at("uid", "added", "removed", "prompt") })
  end

  def test_show_has_diffs_exit_codes_and_refusals
    assert_includes cli("show", "latest").out, <<~TEXT.gsub(/^/, "  ")
      → Edit /srv/shop/cart.rb
          @@
           keep
          -sum
          +sum.round <b>
      ✗ Bash rake test (failed) exit 1
      ⊘ Bash rm -r app (denied)
    TEXT
  end

  def test_show_says_how_much_of_a_diff_it_leaves_out
    write_claude([claude_call("a", "Write", { file_path: "/a", content: (1..30).to_a.join("\n") })])

    assert_match(/\+11\n +… 19 more; --full shows all lines\n\z/, cli("show", "latest").out)
    assert_match(/\+30\n\z/, cli("show", "latest", "--full").out)
  end

  def test_exports_have_diffs_in_place_of_the_arguments
    markdown, html, json = %i[markdown html json].map { |format| Sessions.export("latest", format:, env:) }

    assert_includes markdown, "```diff\n--- /srv/shop/cart.rb\n+++ /srv/shop/cart.rb\n" \
                              "@@\n keep\n-sum\n+sum.round <b>\n```"
    assert_includes html, "<del>-sum</del>\n<ins>+sum.round &lt;b&gt;</ins>"
    [markdown, html].product(["exit 1", /denied/i]).each { |page, verdict| assert_match verdict, page }
    [markdown, html].each { |page| refute_includes page, "old_string" }
    assert_equal([1], JSON.parse(json).flat_map { |row| row["parts"] }.filter_map { |part| part["exit_code"] })
  end

  def test_a_diff_in_an_export_hides_what_its_input_would
    key = "ghp_#{Array.new(36) { |place| [*"a".."z", *"0".."9"][place * 7 % 36] }.join}"
    patch = "*** Begin Patch\n*** Add File: a\n+#{key}\n+say \"acme\"\n*** End Patch"
    write_codex([codex_call("a", "exec", "tools.apply_patch(#{patch.to_json})"),
                 codex_item(type: "FileChange", id: "x",
                            changes: { "/home/alice/a" => { type: "delete", content: "unsaid" } }),
                 codex_output("a", "")])

    %i[markdown html].each do |format|
      page = Sessions.export(sessions(:codex).first, format:, patterns: ['say "\w+"'], env:)
      assert_includes page, "+[REDACTED:github-token:1]"
      [key, '+say "acme"', "alice", "unsaid"].each { |text| refute_includes page, text }
    end
  end
end
