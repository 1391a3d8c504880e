# frozen_string_literal: true

require "test_helper"

class QuotaLimitsTest < HomeTest
  include Spending

  NOW = Time.iso8601("2026-03-02T12:00:00Z")

  def test_the_newest_reading_wins_whichever_file_changed_last
    dated(write_codex([windows("10:00", 40), windows("11:00", 55), reading("11:30", primary: nil)]), NOW - 60)
    write_codex([windows("09:00", 10)], number: 2)

    assert_equal [Sessions::Limit.new(:codex, "5h", 55.0, 300, NOW + 3600, at("11:00"), false),
                  Sessions::Limit.new(:codex, "7d", 5.5, 10_080, NOW + 86_400, at("11:00"), false)], limits
  end

  def test_a_reading_that_a_fork_copied_is_not_a_new_one
    said = codex_message("user", "Hello")
    write_codex([windows("08:00", 10), said, windows("08:30", 70)])
    marker = codex_line("event_msg", type: "thread_settings_applied", thread_id: thread_id(2))
    write_codex([windows("09:00", 10), said, marker], number: 2, forked_from_id: thread_id(1))

    assert_equal 70, limits.first.used_percent
  end

  def test_a_models_own_allowance_does_not_hide_the_main_one
    spark = reading("11:00", limit_id: "x", limit_name: "Spark", primary: { used_percent: 1, window_minutes: 300 })
    write_codex([windows("10:00", 40), spark])

    assert_equal({ "5h" => 40, "5h Spark" => 1, "7d" => 4 }, limits.to_h { |limit| [limit.name, limit.used_percent] })
  end

  def test_a_window_that_has_reset_says_so
    write_codex([reading("09:00", primary: { used_percent: 99.6, window_minutes: 300, resets_in_seconds: 3600 },
                                  secondary: { used_percent: 20, window_minutes: 10_080, resets_in_seconds: 93_600 })])
    _, short, long = cli("limits", now: NOW).out.lines

    assert_match(/\Acodex +5h +- +has reset since \(was 99%\) +3h 0m ago$/, short)
    assert_match(/\Acodex +7d +20% +2026-03-0\d \d\d:\d\d, in 23h 0m +3h 0m ago$/, long)
    assert_equal([[true, 10_800], [false, 10_800]],
                 cli("limits", "--json", now: NOW).json.map { |row| row.values_at("reset", "age_seconds") })
  end

  def test_claudes_last_refusal_may_be_a_subagents
    info = { status: "rejected", rateLimitType: "seven_day_opus", resetsAt: NOW.to_i }
    write_claude([claude_reply("Limit", quotaLimits: info.merge(resetsAt: NOW.to_i - 9)),
                  claude_user("x", timestamp: NOW.iso8601, toolUseResult: { quotaLimits: info })])
    write_lines(".claude/projects/-srv-shop/s1/subagents/agent-a1.jsonl",
                [claude_reply("Limit", timestamp: at("11:00").iso8601, apiErrorParams: { rate_limit_info: info })])

    assert_equal [Sessions::Limit.new(:claude, "7d opus", 100.0, 10_080, NOW, at("11:00"), true)], limits
  end

  def test_copilots_snapshot_leaves_out_what_is_unlimited
    snapshots = { chat: { isUnlimitedEntitlement: true, remainingPercentage: 100 },
                  premium_interactions: { entitlementRequests: 300, usedRequests: 75, resetDate: "2026-04-01" } }
    write_copilot([["session.usage_record", { usage: { quotaSnapshots: snapshots } }]])

    assert_equal [[:copilot, "premium_interactions", 25.0, nil, Time.utc(2026, 4), at("09:00"), false]],
                 limits.map(&:deconstruct)
    assert_empty limits(agent: :codex)
  end

  def test_no_reading_is_not_zero_percent
    use_samples(CURRENT)

    assert_equal [0, "", "no limits recorded\n"], cli("limits").deconstruct
    assert_equal 1, cli("limits", "--agent", "nobody").status
  end

  private

  def limits(**options) = Sessions.limits(env:, **options)
  def at(time) = Time.iso8601("2026-03-02T#{time}:00Z")
  def reading(time, **rate_limits) = codex_line("event_msg", at: at(time).iso8601, type: "token_count", rate_limits:)

  def windows(time, used)
    reading(time, limit_id: "codex", primary: { used_percent: used, window_minutes: 300, resets_at: NOW.to_i + 3600 },
                  secondary: { used_percent: used / 10.0, window_minutes: 10_080, resets_at: NOW.to_i + 86_400 })
  end
end
