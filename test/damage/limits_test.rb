# frozen_string_literal: true

require "test_helper"

class LimitsTest < HomeTest
  include Observations

  LIMIT = Sessions::Readers::Base::MAX_RECORD_BYTES
  BLOCK = 100_000

  def test_a_first_record_of_exactly_the_limit_is_read
    size = LIMIT - JSON.generate(claude_user("")).bytesize
    write_claude([zstd(*JSON.generate(claude_user("|")).split("|").insert(1, size), "\n")])
    assert_equal [[size], PROJECT], [texts(reader(:claude)).map(&:size), sessions(:claude).first.project_path]
  end

  def test_after_a_record_over_the_limit_the_next_is_read_plain_or_compressed
    reply = "\n#{JSON.generate(claude_reply("after", usage: { input_tokens: 5 }))}\nbad\n"
    File.write(write_claude([], id: "plain"), reply, LIMIT + 1)
    write_claude([zstd(LIMIT + 1, reply)], id: "packed")
    %w[plain packed].map { |id| reader(:claude, id) }.each do |log|
      assert_equal [["after"], 5], [texts(log), log.usage.input]
      assert_match(/line 1 is too large.*#{LIMIT}.*\nline 3 /, log.warnings.join("\n"))
    end
  end

  def test_a_document_over_the_limit_is_named_plain_or_compressed
    File.truncate(write(".local/share/amp/threads/T-plain.json", ""), 200_000_000)
    write(".local/share/amp/threads/T-packed.json", zstd(200_000_000))
    %w[plain packed].map { |id| reader(:amp, id) }.each do |thread|
      assert_equal [[], nil], [thread.messages, thread.session.project_path]
      assert_match(/#{LIMIT}/, thread.warnings.first)
    end
  end

  def test_a_cut_compressed_log_gives_its_whole_lines_and_warns
    write_claude([zstd("#{JSON.generate(claude_user("one"))}\n", "lost in the cut\n")[0..-15]])
    log = reader(:claude)
    assert_equal ["one"], texts(log)
    assert_match(/could not be read/, log.warnings.last)
  end

  def test_a_compressed_log_may_open_with_a_skippable_frame
    write_claude([[0x184d2a50, 4, 0].pack("V*"), zstd(JSON.generate(claude_user("one")))])
    assert_equal ["one"], texts(reader(:claude))
  end

  def test_warnings_are_capped_and_the_rest_counted
    write_claude(["bad\n" * 300_000, claude_user("after")])
    log = reader(:claude)
    assert_equal [["after"], nil], [texts(log), log.usage]
    assert_equal [1001, "299000 more warnings not kept (over 1000)"], [log.warnings.size, log.warnings.last]
    troubles = Sessions.usage(env:).troubles
    assert_equal [300_000, 1000], [troubles.damaged, troubles.warnings.size]
  end

  def test_a_long_amp_thread_finds_each_message_in_its_ledger
    ids = (1..20_000).to_a
    events = ids.map { |id| { operationType: "inference", toMessageId: id, tokens: { input: id } } }
    messages = ids.map { |id| { role: "assistant", messageId: id, content: [] } }
    write(".local/share/amp/threads/T-1.json", JSON.generate(messages:, usageLedger: { events: }))
    assert_equal ids.sum, reader(:amp).usage.input
  end

  private

  # A zstd frame. A String is stored as it is, and an Integer stands for that many letters.
  def zstd(*parts)
    header = ->(size, kind) { [(size << 3) | kind].pack("V")[0, 3] }
    blocks = parts.flat_map do |part|
      next header[part.bytesize, 0] + part.b if part.is_a?(String)

      (([BLOCK] * (part / BLOCK)) << (part % BLOCK)).select(&:positive?).map { |size| "#{header[size, 2]}x" }
    end
    ["\x28\xB5\x2F\xFD\x00\x58".b, *blocks, header[0, 1]].join
  end
end
