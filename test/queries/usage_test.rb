# frozen_string_literal: true

require "test_helper"

class UsageTest < HomeTest
  def test_each_request_goes_to_its_own_month_and_model
    write_claude([reply(1, 10), reply(2, 20, model: "large"), reply(3, 40, timestamp: "2026-04-15T12:00:00Z")])

    assert_equal({ %w[2026-03 claude-test] => 10, %w[2026-03 large] => 20, %w[2026-04 claude-test] => 40 },
                 outputs(by: %i[month model]))
    assert_equal({ %w[claude] => 40 }, outputs(since: "2026-04-01"))
  end

  def test_a_copy_in_another_file_counts_once_whatever_its_time_and_request_id
    write_claude([reply(1, 10, requestId: "req_1")], id: "first")
    write_claude([reply(1, 10, requestId: "req_2", timestamp: "2026-04-15T12:00:00Z"), reply(2, 5)], id: "fork")
    report = Sessions.usage(by: :month, env:)

    assert_equal([["2026-03", 15]], report.map { |row| [row.group[:month], row.usage.output] })
    assert_equal 1, report.copies
  end

  def test_a_folder_reached_through_two_links_counts_once
    write_claude([reply(1, 10)])
    File.symlink(path(".claude/projects/-srv-shop"), path(".claude/projects/-srv-alias"))

    assert_equal({ %w[claude] => 10 }, outputs)
  end

  def test_a_repeated_running_total_counts_once
    write_codex([running_total(10, 10), running_total(10, 10), running_total(25, 15)])

    assert_equal({ %w[codex] => 25 }, outputs)
  end

  def test_subagents_are_included
    write_claude([reply(1, 10)])
    write_lines(".claude/projects/-srv-shop/s1/subagents/agent-a1.jsonl", [reply(2, 7)])
    report = Sessions.usage(env:)

    assert_equal [17, 2], [report.total.output, report.sessions]
  end

  def test_a_subagent_that_outlived_its_parent_is_counted_searched_and_found
    write_lines(".claude/projects/-srv-shop/#{thread_id(1)}/subagents/agent-a1.jsonl", [reply(2, 7)])

    assert_equal({ [PROJECT] => 7 }, outputs(by: :project, project: PROJECT))
    assert_equal ["claude:agent-a1"], Sessions.search("done", env:).map(&:uid).to_a
    assert_equal thread_id(1), Sessions.find("agent-a1", env:).parent_id
    assert_empty sessions(:claude)
  end

  def test_usage_quoted_in_tool_output_is_not_counted
    write_claude([reply(1, 10), claude_user([{ type: "tool_result", content: JSON.generate(reply(2, 99)) }],
                                            toolUseResult: reply(3, 99))])

    assert_equal({ %w[claude] => 10 }, outputs)
  end

  def test_every_grouping_of_the_samples_has_the_same_total
    use_samples(CURRENT)
    totals = Sessions::UsageQuery::KEYS.map { |key| Sessions.usage(by: key, env:).total.with(cost: nil) }

    assert_equal [totals.first], totals.uniq
    assert_operator totals.first.input, :>, 0
  end

  def test_what_is_missing_is_accounted_for
    write_claude([reply(1, 10), "{\"usage\":\n", reply(2, 5)])
    write_codex([])
    report = Sessions.usage(env:)

    assert_equal [15, 1, [1, 1]], [report.total.output, report.troubles.damaged, report.without_tokens[:codex]]
  end

  def test_an_unknown_key_is_refused
    assert_match(/colour/, assert_raises(ArgumentError) { Sessions.usage(by: :colour, env:) }.message)
  end

  private

  def reply(id, output, **more) = claude_reply("Done", id: "msg_#{id}", usage: { output_tokens: output }, **more)
  def outputs(**options) = Sessions.usage(env:, **options).to_h { |row| [row.group.values, row.usage.output] }

  def running_total(total, last)
    info = { total_token_usage: { output_tokens: total }, last_token_usage: { output_tokens: last } }
    codex_line("event_msg", type: "token_count", info:)
  end
end
