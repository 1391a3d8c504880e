# frozen_string_literal: true

require "test_helper"

class ValuesDamageTest < HomeTest
  include Observations

  TEXT_SAMPLES = LINE_SAMPLES + DOCUMENT_SAMPLES
  ODD_VALUES = [nil, true, -7, 1e300, 2**70, "text", "", [], [1, [nil]], {}, { "type" => 1 }].freeze

  { "a lone high surrogate" => '\ud83d', "a lone low surrogate" => '\ude00',
    "a bad byte" => "\xFF".b }.each do |name, bad|
    each_sample(TEXT_SAMPLES, name) do |agent|
      _, replaced = after(agent, "*.{json,jsonl}") { |text| text.gsub(/ (?=the |cart\.py)/, " \uFFFD".b) }
      rewrite("*.{json,jsonl}") { |text| text.gsub("\uFFFD".b) { bad } }
      damaged = observe(agent)
      assert_includes replaced.messages.inspect, "\uFFFD".inspect[1..-2]
      assert_equal replaced.messages.map { _1.first(2) }, (damaged.messages.map { _1.first(2) })
      assert_equal [replaced.total, replaced.matches], [damaged.total, damaged.matches]
      assert_equal bad == "\xFF".b, damaged.warnings.any?(/invalid UTF-8/)
    end
  end

  each_sample(TEXT_SAMPLES, "counts written as floats") do |agent|
    clean, floats = after(agent, "*.{json,jsonl}") do |text|
      text.gsub(/("\w*(?:[tT]okens|input|output)": ?\d+)(?=[,}\n])/, '\1.0')
    end
    assert_equal [clean.usages, clean.total], [floats.usages, floats.total]
  end

  each_sample(TEXT_SAMPLES, "values of the wrong type") do |agent|
    random = Random.new(4)
    originals = files("*.{json,jsonl}").to_h { |file| [file, File.read(file, encoding: "UTF-8")] }
    parts = Array.new(8) do
      originals.each do |file, text|
        records = file.end_with?("l") ? text.lines : [text]
        File.write(file, records.map { |record| "#{JSON.generate(mangle(JSON.parse(record), random))}\n" }.join)
      end
      observe(agent).messages.each { |_, _, raw| assert_kind_of Hash, raw }.flat_map { |_, own, _| own }
    end
    assert_equal [String], parts.flatten.flat_map { |part|
                             [part.text, part.name, part.call_id]
                           }.compact.map(&:class).uniq
  end

  def test_an_unknown_role_keeps_its_raw_and_warns
    write_codex([codex_message("USER", "hello")])
    log = reader(:codex)
    assert_equal([[:unknown, "USER"]], log.messages.map do |message|
                                         [message.role, message.raw.dig("payload", "role")]
                                       end)
    assert_match(/line 2.*USER/, log.warnings.first)
  end

  def test_sums_beyond_64_bits_are_exact
    counts = [(2**63) - 1, (2**63) - 1, 10**30]
    write_claude(counts.each_with_index.map do |count, id|
                   claude_reply("a", id: "m#{id}", usage: { input_tokens: count })
                 end)
    assert_equal [counts.sum] * 2, [reader(:claude).usage.input, Sessions.usage(env:).total.input]
  end

  def test_a_copilot_request_without_an_output_count_is_in_the_total
    write_lines(".copilot/session-state/s/events.jsonl",
                [{ type: "session.usage_record", data: { usage: { inputTokens: 9 } } }])
    assert_equal 9, reader(:copilot).usage&.input
  end

  def test_odd_timestamps
    write_claude([claude_user("a", timestamp: "2026-03-02 09:00:00Z"), claude_user("b", timestamp: 1e300)])
    assert_equal [Time.utc(2026, 3, 2, 9), nil], reader(:claude).messages.map(&:at)
  end

  def test_a_tool_input_with_a_huge_number_and_500_levels_is_read_inside_a_fiber
    input = "#{"[" * 500}1e999#{"]" * 500}"
    write_claude([JSON.generate(claude_reply([{ type: "tool_use", input: "HERE" }])).sub('"HERE"', input)])
    text, raw = Fiber.new { reader(:claude).messages.first.then { [_1.parts.first.text, _1.raw] } }.resume
    assert_equal 500, text.count("[")
    assert_equal [Float::INFINITY], raw.dig("message", "content", 0, "input").flatten
  end

  private

  def mangle(value, random)
    odd_or_same = ->(inner) { random.rand(15).zero? ? ODD_VALUES.sample(random:) : mangle(inner, random) }
    case value
    when Hash then value.transform_values(&odd_or_same)
    when Array then value.map(&odd_or_same)
    else value
    end
  end
end
