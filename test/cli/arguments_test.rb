# frozen_string_literal: true

require "test_helper"

class ArgumentsTest < HomeTest
  VALUES = ["one", "", "é", "a=b", "\xff", "-", "-5"].freeze

  # A "--" at the end changes nothing, but leaves the whole line to OptionParser.
  def test_a_line_reads_the_same_with_and_without_the_option_parser
    random = Random.new(2)
    Sessions::CLI::COMMANDS.each_value do |command|
      flags = command.options.map { |option| [option.long, *("value" if option.argument)] }
      pieces = [*flags, *VALUES.zip, *flags.product(VALUES).map { |(flag, _), value| [flag, value] }]
      200.times do
        words = Array.new(random.rand(5)) { pieces.sample(random:) }.flatten
        assert_equal read(command, [*words, "--"]), read(command, words), words.inspect
      end
    end
  end

  def test_a_flag_without_its_value_is_a_mistake
    assert_equal [1, "", "missing argument: --by\n"], cli("usage", "--json", "--by").deconstruct
  end

  private

  def read(command, words)
    Sessions::CLI::Arguments.new(command, words).then { |line| [line.options, line.operands] }
  rescue Sessions::CLI::Command::Mistake => e
    e.message
  end
end
