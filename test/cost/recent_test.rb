# frozen_string_literal: true

require "test_helper"

# A count for a period reads less than all history, and gives the same answer.
class RecentTest < HomeTest
  include Spending
  include Writers

  START = Time.utc(2026, 3, 1)
  HOUR = 3600
  GROUPINGS = [%i[session model], %i[block], %i[day branch]].freeze

  def test_any_period_of_any_history_has_the_answer_of_a_full_read
    partial_reads = 40.times.sum do |seed|
      FileUtils.rm_rf(Dir.glob(path(".c*")))
      @random = Random.new(seed)
      last_writes = write_history
      questions = Array.new(9) do |index|
        since = START + @random.rand((last_writes.values.max - START).to_i)
        { by: GROUPINGS[index % 3], since:, until: (since + (30 * HOUR) if index.odd?) }
      end
      # A file that changed just now has to be read. The order of the files stays, since it settles ties.
      full, = answers(questions, last_writes, later_by: 10_000 * HOUR)
      partial, read = answers(questions, last_writes)

      assert_equal full, partial, "seed #{seed}"
      read.count { |count| count < last_writes.size / 2 }
    end

    assert_operator partial_reads, :>, 40, "too few of the questions passed over half the files"
  end

  def test_an_old_log_is_not_read_unless_its_subagent_is_recent
    dated(write_claude([spent(output_tokens: 1), "{\"usage\":\n", spent(output_tokens: 1)]), Time.iso8601(TIME))

    assert_equal [{}, 0], [outputs(since: "2026-04-01"), usage(since: "2026-04-01").troubles.damaged]
    write_lines(".claude/projects/-srv-shop/s1/subagents/agent-a1.jsonl",
                [spent(at: "2026-04-15T12:00:00Z", output_tokens: 7)])

    assert_equal({ %w[claude] => 7 }, outputs(since: "2026-04-01"))
  end

  def test_only_the_ancestors_of_a_fork_are_read_for_its_copies
    late = "2026-04-15T12:00:00Z"
    [1, 2].each { |thread| dated(write_codex([codex_spent(thread, thread:, output_tokens: 5)], number: thread), START) }
    write_codex([codex_spent(1, at: late, output_tokens: 5), codex_spent(3, thread: 3, at: late, output_tokens: 7)],
                number: 3, forked_from_id: thread_id(1))
    progress = Sessions::Progress.new

    assert_equal({ %w[codex] => 7 }, outputs(since: "2026-04-01", progress:))
    assert_equal [2, 2], [progress.done, progress.total]
  end

  def test_a_session_in_a_database_is_read_though_its_own_row_lags
    created = Time.utc(2026, 4, 15).to_i * 1000
    data = { role: "assistant", time: { created: }, tokens: { output: 7 } }
    write_opencode(insert("message", id: "m1", session_id: "first", time_created: created, data:) +
                   opencode_session("old") + insert("message", id: "m2", session_id: "old", time_created: 5, data: "{"))

    assert_equal [{ %w[opencode] => 7 }, 0], [outputs(since: "2026-04-01"), usage(since: "2026-04-01").troubles.damaged]
  end

  def test_each_sample_has_the_answer_of_a_full_read_from_each_of_its_requests_on
    use_samples(CURRENT)
    all = Sessions.list(env:).flat_map { |session| Sessions.read(session).time_span }.uniq.sort
    whole = usage.sum(&:tokens)

    assert_operator all.size, :>, 20
    all.each { |time| assert_equal whole, usage(since: time).sum(&:tokens) + usage(until: time).sum(&:tokens), time }
  end

  private

  def answers(questions, last_writes, later_by: 0)
    last_writes.each { |file, time| dated(file, time + later_by) }
    questions.map do |question|
      progress = Sessions::Progress.new
      report = usage(**question, progress:)
      rows = report.map { |row| [row, row.estimate, row.block] }
      [[rows, report.sessions, report.copies], progress.total]
    end.transpose
  end

  # Sessions that begin, go on, fork, start subagents and are deleted. Gives the time of each file's last write.
  def write_history
    @clock = START
    @logs = { claude: {}, codex: {} }
    @writes = {}
    (1..30).each { |number| send(%i[claude_step codex_step].sample(random: @random), number) }
    @writes.keys.sample(4, random: @random).each { |file| File.delete(file) && @writes.delete(file) }
    @writes
  end

  def tick = (@clock += @random.rand([60, 2 * HOUR, 9 * HOUR].sample(random: @random)) + 1).iso8601
  def tokens = @random.rand(1..999)
  def any_log(agent) = @logs[agent].keys.sample(random: @random)

  def claude_step(number)
    source = any_log(:claude)
    step = source ? %i[begin resume fork marked_fork subagent].sample(random: @random) : :begin
    own = Array.new(2) { spent(at: tick, output_tokens: tokens, row: { gitBranch: "b#{number % 3}" }) }
    if step == :subagent
      return wrote(write_lines(".claude/projects/-srv-shop/s#{source}/subagents/agent-#{number}.jsonl",
                               own))
    end

    earlier = step == :begin ? [] : @logs[:claude][source]
    earlier = earlier.map { |row| row.merge(forkedFrom: {}, timestamp: @clock.iso8601) } if step == :marked_fork
    number = source if step == :resume
    wrote(write_claude(@logs[:claude][number] = earlier + own, id: "s#{number}"))
  end

  # Codex gives a copy the time of the copying. Older threads have only running totals.
  def codex_step(number)
    source = any_log(:codex)
    step = source ? %i[begin resume fork fork].sample(random: @random) : :begin
    rows, header = step == :begin ? [[], {}] : @logs[:codex][source]
    if step == :fork
      now = tick
      rows = rows.map { |row| row.merge(timestamp: now) }
      header = { forked_from_id: thread_id(source) }
    end
    number = source if step == :resume
    2.times { rows += [codex_message("user", "Go #{tokens}", at: tick), codex_request(number, rows)] }
    @logs[:codex][number] = [rows, header]
    wrote(write_codex(rows, number:, **header))
  end

  def codex_request(thread, rows)
    output_tokens = tokens
    return codex_spent("#{thread}_#{rows.size}", thread:, at: tick, output_tokens:) if thread.odd?

    so_far = rows.filter_map { |row| row.dig(:payload, :info, :total_token_usage, :output_tokens) }.last.to_i
    info = { total_token_usage: { output_tokens: so_far + output_tokens }, last_token_usage: { output_tokens: } }
    codex_line("event_msg", at: tick, type: "token_count", info:)
  end

  def wrote(file) = @writes[file] = @clock
end
