# frozen_string_literal: true

require "test_helper"

class LinesDamageTest < HomeTest
  include Observations

  BOM = "\uFEFF".b
  ORDINARY = {
    "CRLF" => ->(log) { log.gsub("\n", "\r\n") },
    "CR alone" => ->(log) { log.tr("\n", "\r") },
    "no final line end" => lambda(&:chomp),
    "a BOM" => ->(log) { BOM + log },
    "blank lines" => ->(log) { "\n \t\n#{log.gsub("\n", "\n\n")}" },
    "indented lines" => ->(log) { log.gsub(/^/, "  ") },
    "all records on one line" => ->(log) { "#{log.delete("\n")}\n" },
    "UTF-16LE" => ->(log) { (BOM + log).encode("UTF-16LE", "UTF-8") },
    "UTF-16BE" => ->(log) { (BOM + log).encode("UTF-16BE", "UTF-8") },
    "escaped letters" => ->(log) { log.gsub(/(?<=")[a-z]/) { |letter| format("\\u%04x", letter.ord) } },
    "spaces around colons" => ->(log) { log.gsub(/(?<=[{,])("\w+"):/, '\1 : ') }
  }.freeze
  REPORTED = {
    "a half-written last line" => [/line \d+ is not valid JSON/, ->(log) { log + log.lines.last[0, 30] }],
    "a line of NULs" => [/line 1 /, ->(log) { "#{"\0" * 5000}\n#{log}" }],
    "NULs before each record" => [/line 2 has NUL/, ->(log) { log.gsub(/^/, "\0\0\0") }],
    "a cut record before each" => [/line 2 is partly/, ->(log) { log.gsub(/^.{15}/) { |start| start * 2 } }],
    "lines that are not objects" => [/line 3 is not a JSON object/, ->(log) { "1\nnull\n[{}]\n#{log}" }],
    "a Markdown fence" => [/line 1 is not valid JSON/, ->(log) { "```json\n#{log}```\n" }],
    "NaN" => [/line 1 is not valid JSON/, ->(log) { %({"text":"e","usage":NaN}\n#{log}) }],
    "100,000 levels" => [/line 1 is nested.*512/, ->(log) { %({"e":#{"[" * 100_000}#{"]" * 100_000}}\n#{log}) }]
  }.freeze

  ORDINARY.each { |name, edit| each_sample(LINE_SAMPLES, name) { |agent| assert_survives(agent, "*.jsonl", &edit) } }

  REPORTED.each do |name, (warning, edit)|
    each_sample(LINE_SAMPLES, name) { |agent| assert_survives(agent, "*.jsonl", warning:, &edit) }
  end

  each_sample(LINE_SAMPLES, "empty logs") do |agent|
    _, emptied = after(agent, "*.jsonl") { "" }
    refute_empty emptied.listed
    assert_empty emptied.warnings
  end

  def test_the_warning_for_an_unfinished_line_is_withdrawn_once_it_is_whole
    %i[messages tree].each do |pass|
      line = JSON.generate(claude_user("two"))
      log = write_claude([claude_user("one"), "junk\n", line[0, 20]])
      live = reader(:claude).tap(&pass)
      assert_equal 2, live.warnings.size
      File.write(log, "#{line[20..]}\n", mode: "a")
      assert_equal 2, live.public_send(pass).size
      assert_equal ["line 2 is not valid JSON; skipped"], live.warnings
    end
  end

  def test_line_numbers_count_blank_lines
    write_claude(["\n", "\r\n", "junk\n"])
    assert_equal ["line 3 is not valid JSON; skipped"], reader(:claude).tap(&:usage).warnings
  end
end
