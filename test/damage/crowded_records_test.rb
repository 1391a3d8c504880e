# frozen_string_literal: true

require "test_helper"

# Records that are small on disk and would be huge in memory.
class CrowdedRecordsTest < HomeTest
  include Observations

  CHAT = ".gemini/tmp/p/chats/session-2026-03-02T09-00-0000000a"
  HEADER = { sessionId: "0000000a", startTime: TIME }.freeze

  def test_a_line_gives_its_first_hundred_thousand_records
    reply = JSON.generate(claude_reply("a", id: nil, usage: { input_tokens: 1 }))
    filler = '{"type":"mode"}'
    write_claude(["#{filler * 99_999}#{reply}\n", "#{filler * 100_000}#{reply}\n", claude_user("after")])
    log = reader(:claude)
    assert_equal [%w[a after], 1], [texts(log), log.usage.input]
    assert_equal ["line 2 has too many records (over 100000); the rest were skipped"], log.warnings
  end

  def test_a_record_gives_its_first_ten_thousand_parts_and_all_its_tokens
    replies = [10_000, 10_001].map do |count|
      claude_reply([{ type: "text", text: "a" }] * count, id: "m#{count}", usage: { input_tokens: 2 })
    end
    write_claude(replies)
    log = reader(:claude)
    assert_equal [[10_000, 10_000], 4], [log.messages.map { _1.parts.size }, log.usage.input]
    assert_equal ["line 2 has too many parts (over 10000); the rest were skipped"], log.warnings
  end

  def test_a_long_list_that_is_not_parts_is_kept
    write_claude([claude_reply([{ type: "tool_use", input: [0] * 200_000 }])])
    log = reader(:claude)
    assert_equal [200_000, []], [log.messages.first.parts.first.text.count("0"), log.warnings]
  end

  def test_a_line_with_millions_of_values_is_skipped
    write_claude([claude_user("lost", more: [0] * 4_000_000), claude_user("after")])
    log = reader(:claude)
    assert_equal ["after"], texts(log)
    assert_match(/\Aline 1 has too many JSON values \(over 4000000\)/, log.warnings.join)
  end

  def test_a_document_keeps_the_messages_before_a_limit
    first = { type: "user", content: "first" }
    { [{ type: "info" }] * 100_000 => /too many records/, [{ content: [0] * 4_000_000 }] => /too many JSON values/ }
      .each do |crowd, warning|
      write("#{CHAT}.json", JSON.generate(messages: [first, *crowd, first]))
      log = reader(:gemini)
      assert_equal ["first"], texts(log)
      assert_match warning, log.warnings.join
    end
  end

  def test_the_parts_of_a_gemini_history_on_one_line_count_together
    messages = Array.new(12) { |id| { id: id.to_s, type: "gemini", content: [{ text: "a" }] * 10_000 } }
    write_lines("#{CHAT}.jsonl", [HEADER, { "$set": { messages: } }])
    log = reader(:gemini)
    assert_equal 10, log.messages.size
    assert_match(/line 2 has too many records/, log.warnings.join)
  end

  def test_a_much_rewritten_gemini_message_keeps_its_first_and_latest_writes
    writes = Array.new(30) { |turn| { id: "m", type: "gemini", content: "draft #{turn}", padding: "x" * 400_000 } }
    write_lines("#{CHAT}.jsonl", [HEADER, *writes])
    message, = reader(:gemini).messages
    assert_equal "draft 29", message.text
    assert_equal ["draft 0", "draft 28", "draft 29"], message.raw["_records"].map { _1["content"] }
  end

  def test_the_collector_is_made_to_free_the_raw_records_of_short_messages
    write_claude([claude_user("a", padding: "x" * 1_000_000)] * 100)
    log = reader(:claude)
    GC.start
    before = GC.count
    assert_equal 100, log.each_message.count
    assert_operator GC.count, :>, before
  end

  def test_gemini_messages_that_grew_by_rewrites_are_given_before_the_log_ends
    writes = Array.new(40) { |id| { id: id.to_s, type: "gemini", content: "short" } }
                  .flat_map { |write| [write, write.merge(content: "x" * 500_000)] }
    write_lines("#{CHAT}.jsonl", [HEADER, *writes, "the end\n"])
    log = reader(:gemini)
    assert_equal [500_000, []], [log.each_message.first.text.size, log.warnings]
    assert_equal [[500_000] * 40, 1], [texts(log).map(&:size), log.warnings.size]
  end
end
