# frozen_string_literal: true

module Agent
  module Sessions
    module Readers
      # Pairs calls with their results. The rules are the extension's, for every reader.
      module ToolCalls
        # @return [Array<ToolCall>]
        def tool_calls = each_tool_call.to_a

        # Yields the calls in the order in which they were made. A fork's include those that it copied.
        # @yieldparam call [ToolCall]
        # @return [Enumerator, nil]
        def each_tool_call
          return enum_for(:each_tool_call) unless block_given?

          withdrawing_unfinished { each_native_call { |call| yield ToolCall.new(session, call) } }
        end

        private

        def each_native_call(&block)
          calls = open_calls
          @dropped = 0
          while (outcome = calls.step)
            take_answer(outcome).each(&block)
          end
        ensure
          calls&.close
        end

        def open_calls = Native::SessionCalls.new(Bridge.pair_of_messages(self), false, false)
      end
    end
  end
end
