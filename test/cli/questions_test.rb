# frozen_string_literal: true

require "test_helper"

# The commands that read sessions: show, search and usage.
class QuestionCommandsTest < HomeTest
  class Screen < StringIO
    def tty? = true
  end

  def setup
    call = { type: "tool_use", id: "t1", name: "Bash", input: { command: "rake test" } }
    write_claude([claude_user("Run the tests"),
                  claude_reply([{ type: "thinking", thinking: "Probably rake" }, call]),
                  claude_user([{ type: "tool_result", tool_use_id: "t1", content: "2 failures", is_error: true }]),
                  claude_reply("Two tests fail.", id: "msg_2", usage: { input_tokens: 1200, output_tokens: 34 })])
  end

  def test_show_has_a_header_and_a_line_for_each_call
    out = cli("show", "latest").out

    assert_match(/^Tokens +1,200 input, 34 output$/, out)
    assert_match(%r{^Resume +cd /srv/shop && claude --resume s1$}, out)
    assert_match(/^You .*\n  Run the tests\n\nAssistant .*\n  ✗ Bash rake test \(failed\)\n  Two tests fail\.\n\z/, out)
  end

  def test_show_in_full_adds_thinking_and_output
    refute_match(/Probably rake|2 failures/, cli("show", "s1").out)
    assert_match(/Probably rake.*2 failures/m, cli("show", "s1", "--full").out)
  end

  def test_colour_is_for_terminals_that_allow_it
    assert_includes on_screen("show", "s1"), "\e["
    refute_includes cli("show", "s1").out, "\e["
    env["NO_COLOR"] = "1"

    refute_includes on_screen("show", "s1"), "\e["
  end

  def test_a_log_cannot_send_escape_sequences_to_the_terminal
    write_claude([claude_user("Look \e]0;owned\a here \u009b31m")])

    [%w[show s1], %w[search look], %w[list --long]].each { |argv| refute_match(/[\e\a\u009b]/, cli(*argv).out) }
  end

  def test_search_exits_as_grep_does
    assert_equal([0, 1, 2], [%w[tests], %w[failures], %w[--regex (]].map { |argv| cli("search", *argv).status })
    assert_includes cli("search", "failures").err, "--in all"
    assert_equal 0, cli("search", "failures", "--in", "tools").status
  end

  def test_search_gives_a_row_for_each_message
    rows = cli("search", "tests", "--json").json

    assert_equal %w[uid agent path project_path at role excerpt index place], rows.first.keys
    assert_equal([["user", "Run the tests"], ["assistant", "Two tests fail."]],
                 rows.map { |row| row.values_at("role", "excerpt") })
    assert_empty cli("search", "nothing", "--json").json
  end

  def test_usage_has_null_for_what_is_not_recorded
    expected = { "group" => "claude", "sessions" => 1, "input" => 1200, "output" => 34, "cache_read" => nil,
                 "cache_creation" => nil, "reasoning" => nil, "cost" => nil, "estimated_cost" => nil,
                 "uncosted_tokens" => 1234, "unpriced_tokens" => 1234, "unpriced_searches" => 0,
                 "unpriced_models" => ["claude-test"], "keys" => { "agent" => "claude" } }

    assert_equal [expected], cli("usage", "--json").json
    assert_match(/^TOTAL +1 +1,200 +34 +- +- +- +\?$/, cli("usage").out)
  end

  def test_usage_never_gives_a_silent_zero
    write_codex([])

    assert_equal "no tokens recorded: codex (1 session)\n", cli("usage").err.lines.last
    assert_equal "no sessions found\n", cli("usage", "--agent", "pi").err
  end

  private

  def on_screen(*argv) = Screen.new(+"").tap { |stdout| Sessions::CLI.new(argv, env:, stdout:).run }.string
end
