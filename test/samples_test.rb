# frozen_string_literal: true

require "test_helper"

# Compares each sample home with its truth.json, which fixtures/README.md describes.
class SamplesTest < HomeTest
  include Conversations
  extend Observations::Each

  SAMPLES.each do |sample|
    name = sample.tr("^a-z0-9", "_")

    define_method("test_the_sessions_of_#{name}") do
      load_sample(sample)
      @expected.each do |expected|
        log = reader_of(expected)
        assert_conversation(expected, log)
        assert_tools(expected, log)
        assert_details(expected, log)
      end
    end

    define_method("test_where_shows_the_files_that_are_listed_in_#{name}") do
      load_sample(sample)
      shown = Sessions.locate(@agent, env:).layers.flat_map(&:files)
      assert_empty sessions(@agent).map(&:path).grep_v(/workspaceStorage/) - shown
    end

    define_method("test_the_listing_and_the_total_of_#{name}") do
      load_sample(sample)
      known = @expected.map { |expected| reader_of(expected).session.id }
      spent = BUCKETS.map { |bucket| @expected.sum { |expected| expected.dig("usage", bucket.to_s).to_i } }

      assert_equal ids(@agent).uniq, ids(@agent)
      assert_equal truth(sample).fetch("empty_sessions", 0), (ids(@agent) - known).size
      assert_equal spent, buckets(Sessions.usage(env:).total || Sessions::Usage.new).map(&:to_i)
      assert_calls_count_once
    end
  end

  each_sample(SAMPLES, "a deep check finds nothing") do |agent|
    plain, deep = [false, true].map { |is_deep| Sessions.doctor(agent, env:, deep: is_deep) }
    assert_equal [[], %i[pass pass pass]], [plain.select { _1.status == :fail }, (deep - plain).map(&:status)]
  end

  def test_every_agent_has_a_sample
    assert_equal Sessions::Native::BUILT_IN.keys.sort, SAMPLES.map { |sample| truth(sample)["agent"].to_sym }.uniq.sort
  end

  private

  def load_sample(sample)
    use_samples(sample)
    @agent = truth(sample)["agent"].to_sym
    @expected = truth(sample)["sessions"].flat_map { |session| [session, *session["subagents"]] }
  end

  # Gemini's sessions are known by file names, which end with the start of the id.
  def reader_of(expected)
    parent = expected["parent_id"]
    logs = parent ? reader_of("id" => parent).subagents : sessions(@agent).map { |session| Sessions.read(session) }
    id = expected["id"].to_s
    found = logs.select { |log| log.session.id.include?(id) || log.session.id.end_with?("-#{id[0, 8]}") }
    assert_equal 1, found.size, "sessions named #{id}"
    found.first
  end

  # Only an id makes two calls that are alike the same one.
  def calls_made
    all = @expected.flat_map { |expected| expected.fetch("tool_calls", []) }.map { |call| shape(call) }
    all.uniq { |call| call[1] ? call : Object.new }
  end

  def assert_calls_count_once
    made = calls_made
    counts = made.group_by(&:first).transform_values { |own| [own.size, own.count { |call| call[3] == "failed" }] }
    found = Sessions.tool_calls(env:).to_a

    assert_equal made.map { |call| call[1].to_s }.sort, found.map { |call| call.id.to_s }.sort
    assert_equal(counts, Sessions.tools(env:).to_h { |row| [row.group, [row.calls, row.failed]] })
    assert_empty(found.select { |call| copied?(call) })
  end

  def copied?(call)
    fork = @expected.find { |expected| expected["id"] == call.session.id }
    return false unless fork&.key?("forked_from")

    source = @expected.find { |expected| expected["id"] == fork["forked_from"] }
    source&.fetch("tool_calls", [])&.any? { |made| made["call_id"] == call.id }
  end

  # A fork may open with what it inherited.
  def assert_own(expected, key, found)
    own, inherited = [expected, expected["inherited"] || {}].map { |source| yield source.fetch(key, []) }
    assert_equal found.size > own.size ? inherited + own : own, found, "#{key} of #{expected["id"]}"
  end

  def assert_conversation(expected, log)
    replies = log.messages.select { |message| reply?(message) }.flat_map(&:parts)
    said = ->(type) { replies.select { |part| part.type == type }.map(&:text).reject(&:empty?) }
    { "user_texts" => asked(log), "assistant_texts" => said.call(:text), "thinking_texts" => said.call(:thinking) }
      .each { |key, found| assert_own(expected, key, words(found)) { |texts| words(texts) } }
  end

  # Gemini stores a thought's bold heading apart from the rest.
  def words(texts) = texts.map { |text| text.delete("*:").split.join(" ") }

  # The truth has no slash commands, nor the line that opencode puts before a subagent's task.
  def asked(log)
    return prompts(log).grep_v(%r{\A/}) unless log.parent_id

    parts(log, :text).select(&:delegated?).map { |part| part.text.lines.last }
  end

  # The truth has only what the scripted model answered to a prompt: no summaries, errors or notes between agents.
  def reply?(message)
    raw = message.raw
    message.role == :assistant && !raw["isApiErrorMessage"] && !raw.dig("metadata", "compaction_output") &&
      raw.dig("payload", "type") != "agent_message" && raw.dig("message", "summary") != true
  end

  def assert_tools(expected, log)
    found = calls(log).map { |call| call.first(2) }
    assert_own(expected, "tool_calls", found) { |all| all.map { |call| call.values_at("name", "call_id") } }
    assert_equal found.filter_map(&:last).sort, results(log).filter_map(&:first).sort
    shapes = log.tool_calls.map { |call| [call.name, call.id, call.kind.to_s, call.status.to_s, call.files] }
    assert_own(expected, "tool_calls", shapes) { |all| all.map { |call| shape(call) } }
    log.tool_calls.each { |call| assert_includes log.messages[call.index].parts.map(&:call_id), call.id }
  end

  def shape(call)
    [call.values_at("namespace", "name").compact.join("."), *call.values_at("call_id", "kind", "status", "files")]
  end

  # An agent that counts no tokens may still give a cost.
  def tokens(usage) = usage&.cost && buckets(usage).none? ? [] : Array(buckets(usage)).map(&:to_i)

  def assert_details(expected, log)
    session = log.session
    spent = BUCKETS.map { |bucket| expected.dig("usage", bucket.to_s) }
    usage = log.usage || (Sessions::Usage.new if expected["only_copies"])

    assert_equal spent.any? ? spent.map(&:to_i) : [], tokens(usage)
    assert_equal expected["compactions"], log.compactions.size
    assert_equal expected.key?("parent_id"), !session.parent_id.nil?
    assert_equal expected["title"], session.title if expected["title"]
    may_lack_project = expected["project_may_be_unknown"] || expected["parent_id"]
    assert_includes [expected["project_path"], *([nil] if may_lack_project)], session.project_path
    assert_empty log.warnings
  end
end
