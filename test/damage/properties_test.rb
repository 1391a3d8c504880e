# frozen_string_literal: true

require "test_helper"

class PropertiesTest < HomeTest
  PIECES = ["a", "é", "税", "🧾", " ", "/", '\n', '\"', "\\\\", '\/', '\b', '\u0000', '\u00e9', '\ud83e\uddfe',
            "x" * 31].freeze
  NUMBERS = %w[0 -0 -0.0 1E3 1.5e-7 0.1 5e-324 4611686018427387904 -9223372036854775809
               123456789012345678901234567890].freeze

  def setup = @random = Random.new(4)

  def test_raw_is_what_json_parse_gives
    lines = Array.new(500) { %({"type":"user","message":{"role":"user","content":"a"},"more":#{json(4)}}\n) }
    lines << %({"type":"user","message":{"content":"a"},"more":#{"[" * 511}#{"]" * 511}}\n)
    write_claude(lines)
    expected = lines.map { |line| JSON.parse(line, max_nesting: 512).inspect }
    assert_equal expected, (reader(:claude).messages.map { |message| message.raw.inspect })
  end

  def test_a_fast_total_is_the_sum_taken_the_slow_way
    replies = Array.new(4000) do |number|
      claude_reply("x" * @random.rand(600), id: "m#{number / 3}",
                                            usage: { output_tokens: @random.rand(10**@random.rand(1..12)) })
    end
    write_claude(replies.flat_map { |reply| [reply, claude_user(%(no "usage" here))] })
    responses = reader(:claude).messages.select(&:usage).group_by { |message| message.raw.dig("message", "id") }
    slow = responses.values.sum { |messages| messages.map { |message| message.usage.output }.max }
    assert_equal [1334, slow, slow], [responses.size, reader(:claude).usage.output, Sessions.usage(env:).total.output]
  end

  private

  def pick(choices) = choices.sample(random: @random)
  def several(&) = Array.new(pick([0, 1, 2, 3, 4, 18]), &)
  def string(last = nil) = %("#{several { pick(PIECES) }.join}#{last}")

  def json(levels)
    case @random.rand(levels.zero? ? 3 : 5)
    when 0 then string
    when 1 then pick(NUMBERS)
    when 2 then pick(["true", "false", "null", (@random.rand * (10**@random.rand(-20..20))).to_s])
    when 3 then "[#{several { json(levels - 1) }.join(pick([",", " ,\t"]))}]"
    else "{#{several { |index| "#{string(index)} : #{json(levels - 1)}" }.join(",")}}"
    end
  end
end
