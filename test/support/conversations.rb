# frozen_string_literal: true

# Views of a reader that are short enough to compare whole.
module Conversations
  PNG = "iVBORw0KGgoAAAAN"
  PNG_URL = "data:image/png;base64,#{PNG}".freeze
  BUCKETS = %i[input output cache_read cache_creation reasoning].freeze

  # The reader of a healthy log, once every kind of pass over it has given no warning.
  def healthy(agent, id = nil, **options)
    reader(agent, id, **options).tap do |log|
      log.messages
      log.usage
      log.compactions
      assert_empty log.warnings
    end
  end

  def ids(agent) = sessions(agent).map(&:id).sort
  def dialogue(log) = log.messages.map { |message| [message.role, message.text] }
  def texts(log) = log.messages.map(&:text)
  def prompts(log) = log.messages.filter_map(&:prompt)
  def parts(log, type) = log.messages.flat_map(&:parts).select { |part| part.type == type }
  def thoughts(log) = parts(log, :thinking).map(&:text)
  def calls(log) = parts(log, :tool_use).map { |part| [part.name, part.call_id, part.text] }
  def results(log) = parts(log, :tool_result).map { |part| [part.call_id, part.text, part.error?] }
  def error_marks(log) = parts(log, :tool_result).map(&:error?)
  def others(log) = parts(log, :unknown).map { |part| [part.name, part.text] }
  def subagent_ids(log) = log.subagents.map { |child| child.session.id }

  # The pictures that an export has, as base64.
  def pictures(log)
    rows = JSON.parse(Agent::Sessions.export(log.session, format: :json, images: true))
    rows.flat_map { |row| row["parts"] }.flat_map { |part| part["images"] }.filter_map { |image| image["data"] }
  end

  # A provider's error is one part, and is in every view that has no options.
  def assert_provider_error(agent, text)
    log = healthy(agent)
    assert_equal [["error", text]], others(log)
    views = %i[markdown html json].map { |format| Agent::Sessions.export(log.session, format:) }
    [cli("show", "latest").out, *views].each { |view| assert_includes view, text }
    assert_equal 1, Agent::Sessions.search(text, in: :all, env:).count
  end

  # Input, output, cache reads, cache writes and reasoning.
  def buckets(usage) = usage&.to_h&.values_at(*BUCKETS)

  # The input tokens that the whole home spent, by a key of +usage+.
  def input_by(key) = Agent::Sessions.usage(by: key, env:).to_h { |row| [row.group[key], row.usage.input] }
  def total_input = Agent::Sessions.usage(env:).total&.input

  # Times some seconds after +Records::TIME+.
  def moment(seconds) = Time.iso8601(Records::TIME) + seconds
  def iso(seconds) = moment(seconds).iso8601(3)
  def millis(seconds) = (moment(seconds).to_r * 1000).to_i

  def days_kept(agent)
    sessions(agent).first.then do |kept|
      kept.expires_at && ((kept.expires_at - kept.updated_at) / 86_400)
    end
  end
end
