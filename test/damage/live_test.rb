# frozen_string_literal: true

require "test_helper"

class LiveStoresTest < HomeTest
  include Observations
  include Archives
  include Writers

  NUMBERS = Array.new(20_000, &:to_s).freeze
  OPERANDS = { "search" => [%w[e --in all]], "completions" => [%w[bash]], "doctor" => [[], %w[--deep]],
               "resume" => [%w[latest --agent claude --print]], "mcp" => [] }.freeze

  def test_appended_records_are_read_in_order
    assert_equal [*NUMBERS, "new"], (read_while do |log|
                                       File.write(log, "#{JSON.generate(claude_user("new"))}\n", mode: "a")
                                     end)
  end

  def test_a_renamed_or_deleted_log_is_read_to_its_end
    assert_equal NUMBERS, (read_while { |log| File.rename(log, path("moved")) })
    assert_equal NUMBERS, (read_while { |log| File.delete(log) })
  end

  def test_a_truncated_log_gives_a_prefix
    read = read_while { |log| File.truncate(log, File.size(log) / 2) }
    assert_includes 9000..11_000, read.size
    assert_equal NUMBERS.first(read.size), read
  end

  def test_each_read_beside_a_writing_process_is_a_prefix
    log = write_claude([])
    bytes = NUMBERS.first(2000).map { |number| "#{JSON.generate(claude_user(number))}\n" }.join
    writer = fork do
      File.open(log, "ab") { |file| bytes.scan(/.{1,999}/m) { |piece| file.syswrite(piece) && sleep(0.0005) } }
    ensure
      exit!
    end
    live = reader(:claude)
    texts(live).then { |read| assert_equal NUMBERS.first(read.size), read } until Process.wait(writer, Process::WNOHANG)
    assert_equal [NUMBERS.first(2000), []], [texts(live), live.warnings]
  end

  def test_no_command_changes_a_home
    use_samples(CURRENT)
    crash_after(files("opencode.db").first, "CREATE TABLE late (a)")
    before = snapshot
    uids = Sessions.list(env:).map { |session| [session.uid] }
    special = { **OPERANDS, "archive" => [[vault]] }
    Sessions::CLI::COMMANDS.except("follow").each do |word, command|
      special.fetch(word) { command.headline.match?(/ (ID|SESSION)/) ? uids : [[]] }.each do |operands|
        run = cli(word, *operands)
        assert_equal 0, run.status, "#{word}: #{run.err}"
      end
    end
    uids.each { |uid,| Sessions.read(uid, env:).read_from }
    assert_equal before, snapshot
  end

  private

  def read_while
    log = write_claude(NUMBERS.map { |number| claude_user(number) })
    reader(:claude).each_message.map { |message| message.text.tap { |text| yield log if text == "0" } }
  end
end
