# frozen_string_literal: true

# Records of requests, for the tests of what they cost.
module Spending
  SONNET = "claude-sonnet-4-5"
  MILLION = 1_000_000

  # A response of Claude's. +usage+ has Anthropic's keys.
  def spent(id = (@responses = @responses.to_i + 1), model: SONNET, at: Records::TIME, row: {}, **usage)
    claude_reply("Done", id: "msg_#{id}", model:, usage:, timestamp: at, requestId: "req_#{id}", **row)
  end

  def codex_turn(model) = codex_line("turn_context", model:)

  def codex_spent(id, thread: 1, at: Records::TIME, **usage)
    codex_line("token_usage_record", at:, thread_id: thread_id(thread), response_id: "resp_#{id}", usage:)
  end

  def write_copilot(events)
    lines = events.each_with_index.map { |(type, data), id| { type:, data:, id: "e#{id}", timestamp: Records::TIME } }
    write_lines(".copilot/session-state/s1/events.jsonl", lines)
  end

  def usage(**options) = Agent::Sessions.usage(env:, **options)
  def outputs(**options) = usage(**options).to_h { |row| [row.group.values, row.usage.output] }
  def dated(file, time) = file.tap { File.utime(time, time, file) }
end
