# frozen_string_literal: true

module Agent
  module Sessions
    module Readers
      # The parts of a conversation that a person asks for. Each tells its messages' places in {Base#messages}.
      module Turns
        # How many messages {#around} gives on each side, unless told otherwise.
        CONTEXT = 10

        # @return [Array<Prompt>] what the person typed, in order. A fork's include those that it copied.
        def prompts
          each_message.with_index.filter_map do |message, index|
            message.prompt&.then { |text| Prompt.new(session, index, message.at, text) }
          end
        end

        # @param index [Integer] such as that of a {Match} or a {ToolCall}
        # @param context [Integer] how many messages to add on each side
        # @return [Hash{Integer => Message}]
        def around(index, context: CONTEXT) = each_message_in(span_around(index, context)).to_h

        # A turn is a prompt, or a subagent's task, and all that follows until the next.
        # @return [Hash{Integer => Message}]
        def last_turns(count) = each_message_in(span_of_last(count)).to_h

        # @api private
        def span_around(index, context)
          [Count.checked(:index, index) - Count.checked(:context, context), 0].max...(index + context + 1)
        end

        # @api private
        def span_of_last(count)
          openings = each_message.map { |message| opens_turn?(message) }
          starts = [*openings.each_index.select { |index| openings[index] }, openings.size]
          starts.size > Count.checked(:last, count) + 1 ? (starts[-count - 1]..) : (0..)
        end

        # Yields each index with its message, and reads no further than it must.
        # @api private
        def each_message_in(span)
          return enum_for(:each_message_in, span) unless block_given?

          each_message.with_index do |message, index|
            break if span.end && index >= span.end

            yield [index, message] if index >= span.begin
          end
          nil
        end

        private

        def opens_turn?(message) = message.role == :user && message.parts.any? { _1.unwrapped&.b&.match?(/\S/) }
      end
    end
  end
end
