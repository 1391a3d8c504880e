# frozen_string_literal: true

require "test_helper"

class TimesTest < HomeTest
  include FakeSecrets
  include Observations

  LONG_AGO = Time.utc(2001)
  LATER = "2026-06-02T09:00:00.000Z"
  # Such a session began after its last message.
  ONLY_COPIES = Homes::SAMPLES.map { |sample| File.binread(File.join(Homes::FIXTURES, sample, "truth.json")) }
                              .flat_map { |truth| JSON.parse(truth)["sessions"] }
                              .filter_map { |session| session["id"] if session["only_copies"] }.freeze

  # The samples were all written before they were copied here.
  each_sample(Homes::SAMPLES.grep_v(%r{\Acursor/}), "a copy starts when its log did") do |agent|
    born = File.mtime(write("marker", "")) - 60
    sessions(agent).map { Sessions.read(_1) }.select { |log| log.messages.any?(&:at) }.each do |log|
      assert_operator log.session.started_at, :<=, log.session.updated_at
      last = log.messages.filter_map(&:at).max
      assert_operator log.session.started_at, ONLY_COPIES.include?(log.session.id) ? :> : :<=, last
      refute_in_delta born, log.session.started_at, 120
    end
  end

  def test_a_start_that_is_read_is_never_after_the_last_change
    logs = [write_claude([claude_user("a")]), write_claude([claude_user("a", timestamp: nil)], id: "untimed")]
    File.utime(LONG_AGO, LONG_AGO, *logs)
    assert_equal [LONG_AGO] * 2, sessions(:claude).map(&:started_at)
  end

  def test_the_start_is_read_on_first_use_and_kept
    subclass = Class.new(Sessions::Adapters::Claude) do
      agent :claude
      homedir :claude_code
      store :projects, dir: "projects", glob: "*/*.jsonl", format: :jsonl
    end
    [Sessions::Adapters::Claude, subclass].each do |adapter|
      write_claude([claude_user("a", timestamp: LATER)])
      session = adapter.new(env:).sessions.first
      assert_includes session.inspect, "started_at: (unresolved)"
      write_claude([{ type: "summary" }, claude_user("a"), claude_user("b", timestamp: LATER)])
      assert_equal Time.iso8601(TIME), session.started_at
      write_claude([])
      assert_equal Time.iso8601(TIME), session.started_at
    end
  end

  def test_show_takes_both_times_from_the_messages
    write_claude([claude_user("a"), claude_reply("b", timestamp: LATER), claude_user("c", timestamp: nil)])
    span = [TIME, LATER].map { |time| Time.iso8601(time).getlocal.strftime("%F %R") }
    assert_match(/^Time +#{span.join(" to ")}$/, cli("show", "latest").out)
  end

  def test_since_reaches_a_live_subagent_under_an_old_parent
    old, live = Array.new(2) { |index| token(index) }
    File.utime(Time.utc(2026, 3, 3), Time.utc(2026, 3, 3), write_claude([claude_user("wombat #{old}")]))
    write_lines(".claude/projects/-srv-shop/s1/subagents/agent-x.jsonl",
                [claude_reply("wombat #{live}", timestamp: LATER, usage: { input_tokens: 7 })])
    filters = { since: "2026-05-01", env: }
    assert_equal(["agent-x"], Sessions.search("wombat", **filters).map { |match| match.session.id }.to_a)
    assert_equal 7, Sessions.usage(**filters).total.input
    assert_equal ["agent-x.jsonl"], Sessions.secrets(**filters).map { File.basename(_1.locations.first.path) }
  end

  each_sample(Homes::CURRENT, "old parents hide no subagent") do |agent|
    File.utime(LONG_AGO, LONG_AGO, *sessions(agent).flat_map(&:paths))
    found = ->(**period) { Sessions.search("e", agent:, env:, **period).select { _1.session.updated_at > LONG_AGO } }
    assert_equal found.call.count, found.call(since: LONG_AGO + 1).count
  end

  def test_secrets_keeps_to_the_period_within_a_log
    write_claude([claude_user(token(0)), claude_user(token(1), timestamp: LATER),
                  { type: "last-prompt", lastPrompt: token(0) }, { type: "last-prompt", note: token(2) }])
    assert_equal [[1, 2, 4], [2, 4], [1, 4], []],
                 [lines, lines(since: "2026-05-01"), lines(until: "2026-05-01"), lines(until: "2026-01-01")]
  end

  def test_secrets_keeps_to_the_period_within_a_document
    messages = [TIME, LATER].map.with_index { |timestamp, id| { type: "user", timestamp:, content: token(id) } }
    write_json(".gemini/tmp/p/chats/session-2026-03-02T09-00-0000000a.json", { messages: })
    assert_equal [[11], [6]], [lines(since: "2026-05-01"), lines(until: "2026-05-01")]
  end

  def test_secrets_keeps_to_the_period_within_a_prompt_history
    rows = [TIME, LATER].map.with_index { |at, id| { display: token(id), timestamp: Time.iso8601(at).to_i * 1000 } }
    write_lines(".claude/history.jsonl", rows)
    assert_equal [[2], [1]], [lines(since: "2026-05-01"), lines(until: "2026-05-01")]
  end

  private

  def token(number) = (@tokens ||= Array.new(3) { fake_token })[number]

  def lines(**period) = Sessions.secrets(env:, **period).map { |secret| secret.locations.first.line }.sort
end
