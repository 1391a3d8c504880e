# frozen_string_literal: true

require "test_helper"

class PromptsTest < HomeTest
  def test_prompts_are_whole_oldest_first_and_only_what_was_typed
    long = "line\n#{"word " * 500}end"
    write_claude([typed(long, 3), claude_reply("Done"), claude_user("Injected", isMeta: true)])
    write_codex([codex_message("user", "Earlier")])
    write_lines(".claude/projects/-srv-shop/s1/subagents/agent-a1.jsonl", [claude_user("A task", isSidechain: true)])

    assert_equal ["Earlier", long], texts
    assert_equal [long], texts(since: "2026-03-03")
    assert_equal [long], texts(limit: 1)
  end

  def test_a_copy_comes_once_and_a_repeat_twice
    original = write_claude([typed("Go on", 2), typed("Go on", 3)])
    File.utime(Time.now - 60, Time.now - 60, original)
    write_claude([typed("Go on", 2), typed("Go on", 3), typed("Branch", 4)], id: "s2")

    assert_equal([["claude:s1", 0], ["claude:s1", 1], ["claude:s2", 2]],
                 Sessions.prompts(env:).map { [_1.uid, _1.index] })
    assert_equal ["Go on", "Go on", "Branch"], reader(:claude, "s2").prompts.map(&:text)
  end

  def test_the_command_groups_by_day_and_project
    write_claude([typed("First\nand more", 2), typed("Second", 3)])
    lines = cli("prompts").out.gsub(/\d\d:\d\d/, "HH:MM").lines(chomp: true)

    assert_equal ["Monday 2026-03-02", "  /srv/shop", "    claude:s1", "    HH:MM  First", "           and more", "",
                  "Tuesday 2026-03-03", "  /srv/shop", "    claude:s1", "    HH:MM  Second"], lines
    assert_equal %w[uid index at project_path text], cli("prompts", "--json").json.first.keys
  end

  def test_days_have_names
    write_claude((1..4).map { |day| typed("Day #{day}", day) })
    days = ->(**period) { texts(now: Time.new(2026, 3, 4, 18), **period).map { _1[-1].to_i } }

    assert_equal [[4], [3, 4], [2, 3, 4], [4], [1, 2, 3, 4]],
                 %w[today yesterday Monday wed thursday].map { days.call(since: _1) }
    assert_equal [1, 2, 3], days.call(until: "yesterday")
  end

  private

  def typed(text, day) = claude_user(text, timestamp: Time.new(2026, 3, day, 12).iso8601, uuid: "u#{day}")
  def texts(**options) = Sessions.prompts(env:, **options).map(&:text)
end
