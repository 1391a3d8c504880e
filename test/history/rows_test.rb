# frozen_string_literal: true

require "test_helper"

class RowsTest < HomeTest
  include FakeSecrets
  include Observations

  each_sample(SAMPLES, "requests add up to usage") do |agent|
    report = Sessions.usage(agent:, env:)
    rows = rows_of("usage", "--requests")
    %w[input output cache_read cache_creation].each do |count|
      assert_equal report.total&.public_send(count).to_i, rows.sum { |row| row[count].to_i }, count
    end
    assert_in_delta report.estimated_cost.to_f, rows.sum { |row| row["estimated_cost"].to_f }, 1e-9
  end

  each_sample(SAMPLES, "all sessions and subagents are exported once") do |agent|
    readers = with_subagents(sessions(agent)).uniq { |reader| reader.session.uid }
    rows = rows_of("export", "--all", "--context", "--thinking")
    ids = readers.flat_map { |reader| reader.messages.select { _1.parts.any? }.map { reader.session.id } }
    assert_equal ids.tally, rows.map { |row| row["session_id"] }.tally
    assert_equal(readers.sum { |reader| reader.prompts.count }, rows.count { |row| row["prompt"] })
  end

  def test_rows_are_filtered_and_redacted
    token = fake_token
    write_claude([claude_user("use #{token}", gitBranch: "main"), claude_reply("done")])
    write_codex([codex_message("user", "other")])
    rows = rows_of("export", "--all", "--agent", "claude")
    assert_equal [[1, true, "main"], [1, false, "main"]], (rows.map { _1.values_at("version", "prompt", "branch") })
    refute_includes JSON.generate(rows), token
  end

  def test_options_that_do_not_go_together
    write_claude([claude_user("hello")])
    [%w[export s1 --all], %w[export --all --format html], %w[export --all --last 1],
     %w[usage --requests --by day]].each do |argv|
      assert_equal [1, ""], cli(*argv).to_h.values_at(:status, :out), argv.join(" ")
    end
  end

  private

  def rows_of(*argv) = cli(*argv).out.lines.map { |line| JSON.parse(line) }
end
