# frozen_string_literal: true

require "open3"
require "test_helper"

# Loads the rows of the sample home with the real DuckDB, and runs the manual's queries on them.
class DuckdbTest < HomeTest
  MANUAL = File.read(File.join(ROOT, "docs/history.md"), encoding: "UTF-8")
  VIEWS, BY_BRANCH, FAILING_TOOLS, DEAREST_PROMPTS = MANUAL.scan(/^```sql\n(.*?)^```/m).flatten
  OFFLINE = "SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;"
  BUCKETS = %i[input output cache_read cache_creation reasoning].freeze
  SUMS = [*BUCKETS, :unpriced_tokens].map { |name| "sum(#{name})::BIGINT AS #{name}" }.join(", ")

  def setup
    use_samples(CURRENT)
    save("messages.jsonl", "export", "--all")
    save("requests.jsonl", "usage", "--requests")
  end

  def test_requests_as_jsonl_add_up_to_usage
    assert_totals "'requests.jsonl'"
  end

  def test_requests_as_csv_add_up_to_usage
    save("requests.csv", "usage", "--requests", "--csv")

    assert_totals "'requests.csv'"
  end

  def test_the_manuals_view_of_requests_has_their_times
    expected = Sessions.requests(env:).map { |request| (request.at.to_r * 1000).floor }.to_a

    refute_empty expected
    assert_equal expected, query(%(#{VIEWS} SELECT epoch_ms("at") FROM requests)).flatten
  end

  def test_messages_are_those_of_the_readers
    save("all.jsonl", "export", "--all", "--context", "--thinking")
    expected = readers.map { |reader| [*key_of(reader.session), *counts_in(reader.messages)] }
    rows = query(<<~SQL)
      SELECT agent, session_id, count(*) FILTER (prompt), count(*) FILTER (role = 'assistant'),
             sum(len([part FOR part IN parts IF part.type = 'tool_use']))::BIGINT
      FROM 'all.jsonl' GROUP BY ALL
    SQL

    assert_equal Sessions.agents.map(&:name).sort, rows.map(&:first).uniq.sort
    assert_equal expected.reject { |row| row.last(3).all?(&:zero?) }.sort, rows.sort
  end

  def test_the_manuals_cost_by_branch
    expected = Sessions.usage(by: %i[project branch], env:).to_h do |row|
      [row.group.values, [row.estimated_cost&.round(4), row.unpriced_tokens]]
    end
    rows = query(VIEWS + BY_BRANCH)

    assert_operator expected.size, :>, 1
    assert_equal(expected, rows.to_h { |*group, _, dollars, unpriced| [group, [dollars, Integer(unpriced)]] })
    assert_equal(Sessions.requests(env:).count, rows.sum { |row| row[2] })
  end

  def test_the_manuals_failing_tools
    expected = answered_calls.group_by { |call| call.first(2) }.map do |key, calls|
      [*key, calls.uniq { |call| call[2] }.size, calls.select(&:last).uniq.size]
    end
    rows = query(VIEWS + FAILING_TOOLS)

    assert_equal expected.sort, rows.sort
    assert_predicate rows.first.last, :positive?
  end

  def test_the_manuals_dearest_prompts
    dollars = dollars_with_subagents
    sessions = readers.select { |reader| reader.parent_id.nil? && dollars.key?(key_of(reader.session)) }
    expected = sessions.map do |reader|
      key = key_of(reader.session)
      [*key, reader.title, reader.prompts.size, dollars[key] / reader.prompts.size]
    end
    dearest = expected.max_by(10, &:last).map { |*row, each| [*row, each.round(4)] }

    assert_equal 10, dearest.size
    assert_equal dearest, query(VIEWS + DEAREST_PROMPTS)
  end

  private

  def save(name, *argv)
    run = cli(*argv)

    assert_equal 0, run.status, run.err
    write(name, run.out)
  end

  # The values of each row.
  def query(sql)
    command = ["duckdb", "-bail", "-jsonlines", "-c", OFFLINE + sql]
    out, err, status = Open3.capture3(env.merge(ENV.slice("PATH")), *command, chdir: home, unsetenv_others: true)

    assert_predicate status, :success?, err
    out.force_encoding("UTF-8").lines.map { |line| JSON.parse(line).values }
  rescue Errno::ENOENT
    skip "duckdb is not installed"
  end

  def assert_totals(table)
    report = Sessions.usage(by: :agent, env:)
    rows = query("SELECT agent, count(DISTINCT uid), #{SUMS}, round(sum(cost), 6), round(sum(estimated_cost), 6) " \
                 "FROM #{table} GROUP BY agent ORDER BY agent")

    assert_operator report.count, :>=, 10
    assert_equal report.map { |row| figures_of(row) }.sort_by(&:first), rows
  end

  def figures_of(row)
    [row.group[:agent], row.sessions, *row.usage.to_h.values_at(*BUCKETS), row.unpriced_tokens,
     row.usage.cost&.round(6), row.estimated_cost&.round(6)]
  end

  # Of every session and subagent, once each.
  def readers
    family = ->(reader) { [reader, *reader.subagents.flat_map(&family)] }
    Sessions.list(env:).flat_map { |session| family.call(Sessions.read(session)) }.uniq { |reader| reader.session.uid }
  end

  def key_of(session) = [session.agent.name, session.id]

  def counts_in(messages)
    [messages.count(&:prompt?), messages.count { |message| message.role == :assistant && message.parts.any? },
     messages.flat_map(&:parts).count { |part| part.type == :tool_use }]
  end

  # The agent, the tool, the call's id and whether it failed.
  def answered_calls
    readers.flat_map do |reader|
      parts = reader.messages.flat_map(&:parts).select(&:call_id).group_by(&:type)
      pairs = parts.fetch(:tool_use, []).product(parts.fetch(:tool_result, []))
      pairs.filter_map do |call, result|
        [reader.session.agent.name, call.name, call.call_id, result.error?] if call.call_id == result.call_id
      end
    end
  end

  def dollars_with_subagents
    Sessions.usage(by: :session, env:).select(&:estimated_cost).each_with_object(Hash.new(0)) do |row, all|
      all[[row.session.agent.name, row.session.parent_id || row.session.id]] += row.estimated_cost
    end
  end
end
