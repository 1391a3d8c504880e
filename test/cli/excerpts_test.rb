# frozen_string_literal: true

require "test_helper"

# Parts of a session, in show and export.
class ExcerptsTest < HomeTest
  include ToolRecords

  # Each turn is four messages.
  def setup
    write_claude((1..3).flat_map do |turn|
      at = "2026-03-02T09:#{turn}0:00Z"
      [claude_user("Question #{turn}", timestamp: at),
       *claude_bash("t#{turn}", "make #{turn}", "Output #{turn}", timestamp: at),
       claude_reply("Answer #{turn}", id: "m#{turn}", model: "claude-sonnet-4-5", timestamp: at,
                                      usage: { input_tokens: 100_000, output_tokens: 0 })]
    end)
  end

  def test_around_shows_a_message_in_full_and_says_what_is_left_out
    run = cli("show", "s1", "--around", "6", "-C", "2")

    assert_equal ["Question 2", "Output 2", "Answer 2", "Question 3"], said(run.out.split("\n\n", 2).last)
    assert_match(/^You .*#4\b/, run.out)
    assert_equal "4 earlier messages and 3 later messages not shown\n", run.err
    assert_equal [5, 6, 7], Sessions.read("s1", env:).around(6, context: 1).keys
  end

  def test_a_message_that_is_not_there_is_an_error
    assert_equal [1, "", "there is no message 12: the session has 12 messages, numbered from 0\n"],
                 cli("show", "s1", "--around", "12").deconstruct
  end

  def test_last_counts_turns
    rows = cli("show", "s1", "--last", "1", "--json").json

    assert_equal([[8, "user"], [9, "assistant"], [10, "user"], [11, "assistant"]],
                 rows.map { _1.values_at("index", "role") })
    assert_equal [0, 8, 12, 12], [0, 2, 3, 9].map { reader(:claude).last_turns(_1).size }
  end

  def test_a_hand_over_has_only_the_last_turns_and_says_so
    Sessions::Export::FORMATS.each do |format|
      text = cli("export", "s1", "--no-tools", "--last", "2", "--format", format.to_s).out

      assert_equal ["Answer 2", "Answer 3", "Question 2", "Question 3"], (said(text).uniq - ["Question 1"]).sort
      refute_includes text, "make 2"
    end
    assert_match(/Left out.*tool/, Sessions.export("s1", env:, tools: false))
  end

  def test_a_secret_from_a_part_that_is_left_out_is_still_hidden
    write_claude([*claude_bash("t1", "cat .env", "DB_PASSWORD=kq8Zr2vXw91LmT"), claude_user("One"),
                  claude_user("Is kq8Zr2vXw91LmT strong?")])

    refute_includes Sessions.export("s1", env:, tools: false, last: 1), "kq8Zr2vXw91LmT"
  end

  def test_html_links_its_prompts_and_totals_the_session
    page = Sessions.export("s1", env:, format: :html)
    links = page[%r{<nav.*</nav>}m].scan(/href="#([^"]+)"[^\n]*?(Question \d)/)

    assert_equal ["Question 1", "Question 2", "Question 3"], links.map(&:last)
    links.each { |anchor, text| assert_equal text, page[/id="#{anchor}".*?(Question \d)/m, 1] }
    ["20m", "300,000", "$0.90"].each { |figure| assert_includes page[%r{<header.*?</header>}m], figure }
    refute_includes page, "<script"
  end

  private

  def said(text) = text.scan(/(?:Question|Output|Answer) \d/)
end
