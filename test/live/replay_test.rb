# frozen_string_literal: true

require "test_helper"

# Whatever pieces a session is written in, reading it as it grows gives what one whole read gives.
class ReplayTest < HomeTest
  include Observations
  include Replays

  each_sample(SAMPLES, "cursors give each message once") do |agent|
    each_session(agent) do |reader, given|
      cursor = nil
      on_reset = -> { given << :reset }
      in_pieces(reader.session) { cursor = reader.read_from(cursor, on_reset:) { |message| given << message }.cursor }
    end
  end

  each_sample(SAMPLES, "following gives each message once") do |agent|
    each_session(agent) do |reader, given|
      Sessions::Tail.open(reader, nil, stays: true) do |tail|
        in_pieces(reader.session) { tail.poll(-> { given << :reset }) { |message| given << message } }
      end
    end
  end

  private

  def each_session(agent)
    readers = with_subagents(sessions(agent))
    refute_empty readers
    readers.each do |reader|
      whole = reader.messages
      yield reader, given = []
      given = given.drop(given.rindex(:reset).to_i + 1) if given.include?(:reset) && rewound?(reader.session)
      assert_equal whole.map { content(_1) }, given.map { content(_1) }, reader.session.uid
    end
  end

  # At the end, the session has been left alone for a minute.
  def in_pieces(session, &poll)
    replay(session, &poll)
    files.each { |file| File.utime(Time.now, Time.now - 60, file) }
    poll.call
  end

  # A rewind takes messages back, which only a reset can say.
  def rewound?(session)
    return true if used_samples.flat_map { truth(_1)["sessions"] }.any? { _1["takes_back"] && _1["id"] == session.id }

    log = File.join(File.dirname(session.path), "updates.jsonl")
    File.exist?(log) && File.binread(log).include?("rewind_marker")
  end

  def content(message) = message == :reset ? message : message.to_h.except(:raw)
end
