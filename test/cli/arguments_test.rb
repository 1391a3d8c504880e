# frozen_string_literal: true

require "test_helper"

class ArgumentsTest < HomeTest
  def test_a_flag_may_be_shortened_or_joined_to_its_value
    expected = [{ by: "day", json: true }, ["\xff"]]
    [%w[--by day --json], %w[--by=day --js]].each do |words|
      line = Sessions::CLI::Arguments.new(Sessions::CLI::COMMANDS["usage"], [*words, "\xff"])
      assert_equal expected, [line.options, line.operands]
    end
  end

  def test_a_flag_without_its_value_is_a_mistake
    assert_equal [1, "", "missing argument: --by\n"], cli("usage", "--json", "--by").deconstruct
  end
end
