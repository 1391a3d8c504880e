# frozen_string_literal: true

require "test_helper"
require "timeout"

class ReadFromTest < HomeTest
  include Archives
  include Writers

  # Made by the release that first had cursors, after the messages "one" and "two" of the log in #say.
  VERSION_1 = "as1.8bae7adb.2.ec7d2e66416cbd57.ffc772cf51f12e11.0.e6.12c8133a.0.3.2.ec7d2e66416cbd57.2112a291"

  def test_only_what_is_new_and_whole
    log = say("one")
    assert_equal [%w[one], false], poll
    assert_equal [[], false], poll
    line = JSON.generate(claude_user("two"))
    File.write(log, line[0..-2], mode: "a")
    assert_equal [[[], false], []], [poll, @reader.warnings]
    File.write(log, "}\n", mode: "a")
    assert_equal [%w[two], false], poll
    assert_match(/\Aas1[.\h]{10,140}\z/, @cursor)
  end

  def test_a_block_takes_the_messages
    say("one", "two")
    yielded = []
    assert_equal [[], %w[one two]], [reader(:claude).read_from { yielded << _1.text }.messages, yielded]
  end

  def test_a_stored_cursor_of_version_1_still_fits
    say("one", "two", "three")
    assert_equal [%w[three], false], poll(VERSION_1)
  end

  def test_a_truncated_or_rewritten_log_is_a_reset
    [%w[one], %w[uno two], %w[uno two three], []].each do |texts|
      say("one", "two")
      poll(nil)
      say(*texts)
      assert_equal [[texts, true], [[], false]], [poll, poll]
    end
  end

  def test_a_change_deep_inside_a_large_log_is_a_reset
    texts = Array.new(9000) { |number| "#{number} #{"x" * 900}" }
    say(*texts)
    poll
    texts[4500] = texts[4500].tr("x", "y")
    say(*texts, "more")
    assert_equal [[*texts, "more"], true], poll
  end

  def test_a_resumed_log_remembers_what_lies_far_back
    filler = Array.new(600) { |number| codex_message("user", "#{number} #{"x" * 900}") }
    call = codex_line("response_item", type: "function_call", name: "shell", call_id: "c1", arguments: "{}")
    ended = codex_line("event_msg", type: "exec_command_end", call_id: "c1", exit_code: 3)
    earlier = [codex_line("turn_context", model: "gpt-test"), call, ended, *filler]
    write_codex(earlier)
    cursor = reader(:codex).read_from.cursor
    write_codex([*earlier, codex_line("response_item", type: "function_call_output", call_id: "c1", output: "no"),
                 codex_message("assistant", "sorry")])
    result, reply = reader(:codex).read_from(cursor).messages
    assert_equal [true, "gpt-test"], [result.parts.first.error?, reply.model]
  end

  def test_a_row_that_claude_writes_again_is_not_new
    rows = Array.new(600) { |number| claude_user("#{number} #{"x" * 900}", uuid: thread_id(number)) }
    write_claude(rows)
    poll
    write_claude([*rows, rows[3], claude_user("new")])
    assert_equal [%w[new], false], poll
  end

  def test_moving_compressing_and_archiving_are_no_reset
    log = write_codex([codex_message("user", "one")])
    early = reader(:codex)
    cursor = early.read_from.cursor
    bytes = File.binread(write_codex(%w[one two].map { codex_message("user", _1) }))
    File.delete(log)
    one_raw_block = ["28b52ffd0058"].pack("H*") + [(bytes.size << 3) | 1].pack("V")[0, 3] + bytes
    write(".codex/archived_sessions/#{File.basename(log)}.zst", one_raw_block)
    archive
    updates = [early.read_from(cursor), empty_home && Sessions.read("latest", env:, homes: vault).read_from(cursor)]
    assert_equal [[%w[two], false]] * 2, (updates.map { |update| [update.messages.map(&:text), update.reset?] })
  end

  def test_a_log_that_has_gone_is_a_warning_and_no_reset
    log = say("one")
    poll
    File.delete(log)
    assert_equal [[], false], poll
    assert_includes @reader.warnings.join, log
    say("one", "two")
    assert_equal [%w[two], false], poll
  end

  def test_a_half_written_side_file_is_waited_for
    use_samples("grok/reconstructed")
    @reader = reader(:grok, "01a01ed3")
    whole = File.read(summary = @reader.session.path)
    File.write(summary, whole[0, 20])
    assert_equal [[], false], poll
    File.write(summary, whole)
    assert_equal @reader.messages, @reader.read_from(@cursor).messages
  end

  def test_bad_cursors
    say("one")
    write_claude([claude_user("one")], id: "s2")
    own = reader(:claude, "s1").read_from.cursor
    ["", "nonsense", "\xFF", 7, own.sub(".1.", ".0."), own[0..-4], own.sub("as1", "as2"),
     reader(:claude, "s2").read_from.cursor, reader(:claude, "s1", include_events: true).read_from.cursor].each do |bad|
      assert_raises(ArgumentError, bad.inspect) { reader(:claude, "s1").read_from(bad) }
    end
  end

  def test_a_streamed_reply_waits_until_it_is_complete
    database = write_opencode(turn("a", "user") + turn("b", "assistant") + turn("c", "user"))
    @reader = reader(:opencode)
    assert_equal [%w[a], false], poll
    sql(database, <<~SQL)
      UPDATE part SET data = '{"type":"text","text":"b, whole"}' WHERE id = 'b';
      UPDATE message SET data = '{"role":"assistant","time":{"completed":9}}' WHERE id = 'b';
    SQL
    assert_equal [["b, whole", "c"], false], poll
  end

  def test_a_reply_that_the_agent_never_finished_does_not_hold_up_the_rest
    database = write_opencode(turn("a", "assistant") + turn("b", "user") + turn("c", "assistant"))
    @reader = reader(:opencode)
    assert_equal [%w[a b], false], poll
    File.utime(Time.now, Time.now - 3700, database)
    assert_equal [%w[c], false], poll
  end

  def test_a_database_that_loses_a_row_is_a_reset
    letters = [*"a".."t"]
    database = write_opencode(letters.map { turn(_1, "user") }.join)
    @reader = reader(:opencode)
    poll
    sql(database, turn("u", "user"))
    assert_equal [%w[u], false], poll
    sql(database, "DELETE FROM message WHERE id = 'a'")
    assert_equal [[*"b".."u"], true], poll
  end

  def test_a_reader_in_ruby_gives_its_own_messages
    shouting = Class.new(Sessions::Readers::Base) do
      def message_for(record, _line)
        part = Sessions::Part.new(type: :text, text: record.dig("message", "content").upcase)
        Sessions::Message.new(role: :user, at: nil, parts: [part], raw: { "own" => true })
      end
    end
    say("one")
    @reader = shouting.new(sessions(:claude).first)
    assert_equal [%w[ONE], false], poll
    say("one", "two")
    assert_equal [{ "own" => true }], @reader.read_from(@cursor).messages.map(&:raw)
    say("uno")
    assert_equal [%w[UNO], true], poll
  end

  def test_following_waits_tells_of_a_reset_and_can_be_interrupted
    say("one")
    steps = { "one" => %w[one two], "two" => %w[uno] }
    heard = []
    assert_raises(Timeout::Error) do
      Timeout.timeout(2) do
        reader(:claude).follow(on_reset: -> { heard << :reset }) do |message|
          heard << message.text
          say(*steps[message.text]) if steps.key?(message.text)
        end
      end
    end
    assert_equal ["one", "two", :reset, "uno"], heard
  end

  private

  def say(*texts) = write_claude(texts.map { |text| claude_user(text) })

  def poll(cursor = @cursor)
    update = (@reader ||= reader(:claude)).read_from(cursor)
    @cursor = update.cursor
    [update.messages.map(&:text), update.reset?]
  end

  def turn(id, role)
    insert("message", id:, session_id: "first", time_created: id.ord, data: { role: }) +
      insert("part", id:, message_id: id, data: { type: "text", text: id })
  end
end
