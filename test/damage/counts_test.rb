# frozen_string_literal: true

require "test_helper"

class CountsDamageTest < HomeTest
  include Observations

  WARNING = /negative or out of range/
  COUNT = /("(?:\w*[tT]okens|\w+TokenCount|input|output|tokensIn\\|tokensOut\\)": ?)\d+(?=[,}\n])/
  COUNTING_SAMPLES = (LINE_SAMPLES + DOCUMENT_SAMPLES).grep_v(/\Acursor/)

  ["-5", "1e999", "-#{10**30}"].each do |number|
    each_sample(COUNTING_SAMPLES, "counts of #{number}") do |agent|
      clean, damaged = after(agent, "*.{json,jsonl}") { |text| text.gsub(COUNT) { Regexp.last_match(1) + number } }
      assert_equal(*[clean, damaged].map { |seen| seen.messages.map { _1.first(2) } })
      assert_empty [damaged.total, *damaged.usages].compact.flat_map(&:deconstruct).compact.select(&:negative?)
      assert_match WARNING, damaged.warnings.join
      assert_match WARNING, Sessions.usage(agent:, env:).troubles.warnings.join
    end
  end

  each_sample(DATABASE_SAMPLES.grep(/\Aopencode/), "negative counts in a database") do |agent|
    files("*.db").each { |file| rewrite_cells(file) { |text| text.gsub(COUNT, '\1-5') } }
    report = Sessions.usage(agent:, env:)
    assert_nil report.total&.input
    assert_match WARNING, report.troubles.warnings.join
  end

  def test_the_other_counts_of_a_request_stand
    write_claude([claude_reply("a", usage: { input_tokens: -9, output_tokens: 4 }),
                  claude_reply("b", id: "other", usage: { input_tokens: 3, output_tokens: 1 })])
    log = reader(:claude)
    assert_equal [Sessions::Usage.new(output: 4), Sessions::Usage.new(input: 3, output: 5)],
                 [log.messages.first.usage, log.usage]
    assert_match(/\Aline 1 .*#{WARNING}[^\n]*\z/, log.warnings.join("\n"))
  end

  def test_a_negative_share_does_not_add_to_the_count_that_holds_it
    counts = { input_tokens: 10, cached_input_tokens: -90 }
    write_codex([codex_line("event_msg", type: "token_count", info: { last_token_usage: counts })])
    report = Sessions.usage(env:)
    assert_equal [Sessions::Usage.new(input: 10), 1], [report.total, report.troubles.damaged]
  end

  def test_costs_that_would_overflow_or_are_negative_are_left_out
    rows = %w[1e308 1e308 1e999 -1 0.25].each_with_index.map do |cost, id|
      %({"type":"message","id":"#{id}","message":{"role":"assistant","usage":{"input":1,"cost":{"total":#{cost}}}}}\n)
    end
    write_lines(".pi/agent/sessions/--p--/s.jsonl", [{ type: "session", id: "s" }, *rows])
    run = cli("usage", "--json")
    assert_equal [0, [5, 0.25]], [run.status, run.json.first.values_at("input", "cost")]
    assert_match(/met 4 damaged lines.*#{WARNING}/m, run.err)
  end
end
