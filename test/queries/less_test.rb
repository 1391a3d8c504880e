# frozen_string_literal: true

require "test_helper"

# The quicker ways to ask give what the plain ones do.
class AskingForLessTest < HomeTest
  include Observations

  TOOL_PARTS = %i[tool_use tool_result].freeze

  each_sample(SAMPLES, "messages without tools, and prompts") do |agent|
    with_subagents(sessions(agent)).each do |reader|
      messages = reader.messages
      assert_equal messages.filter_map { spoken(_1) }, reader.each_message(tools: false).to_a
      typed = messages.each_with_index.filter_map { |message, index| message.prompt&.then { [index, message.at, _1] } }
      assert_equal typed, (reader.prompts.map { |prompt| [prompt.index, prompt.at, prompt.text] })
    end
  end

  def test_a_reader_in_ruby_leaves_tools_out_too
    own = Class.new(Sessions::Readers::Base) do
      def message_for(record, _line)
        parts = record["types"].map { |type| Sessions::Part.new(type: type.to_sym, text: "x") }
        Sessions::Message.new(role: :assistant, at: nil, parts:, raw: record)
      end
    end
    write_claude([%w[text tool_use], %w[tool_result], %w[thinking]].map { |types| { types: } })
    given = own.new(sessions(:claude).first).each_message(tools: false)
    assert_equal [%i[text], %i[thinking]], (given.map { |message| message.parts.map(&:type) })
  end

  def test_details_looked_up_together_are_those_of_each_session
    use_samples(CURRENT)
    one_by_one = Sessions.list(env:).map { |session| session.as_json(long: true) }
    assert_operator one_by_one.size, :>, Sessions::Details::LEAST
    assert_equal one_by_one, cli("list", "--long", "--json").json
  end

  private

  def spoken(message)
    parts = message.parts.reject { |part| TOOL_PARTS.include?(part.type) }
    message.with(parts:) unless message.role == :tool || (parts.empty? && message.parts.any?)
  end
end
