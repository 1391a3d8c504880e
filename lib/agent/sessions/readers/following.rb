# frozen_string_literal: true

module Agent
  module Sessions
    module Readers
      # Reading a session that is still being written. Each message comes once, when the agent is done with it.
      module Following
        # @param cursor [String, nil] from an earlier call, in this process or another; +nil+ for the start
        # @param on_reset [#call, nil] is called before the messages begin again
        # @yieldparam message [Message] with a block, the result holds no messages
        # @return [Update]
        # @raise [ArgumentError] if +cursor+ is not a cursor of this session
        # @example
        #   update = reader.read_from(stored)
        #   stored = update.cursor
        def read_from(cursor = nil, on_reset: nil, &block)
          messages = []
          reset = false
          after_reset = lambda do
            reset = true
            messages.clear
            on_reset&.call
          end
          Tail.open(self, cursor) do |tail|
            tail.poll(after_reset) { |message| block ? yield(message) : messages << message }
            Update.new(messages, tail.cursor, reset)
          end
        end

        # Yields the messages after +cursor+, and waits for more until the block breaks or the thread is interrupted.
        # @param on_reset [#call, nil] see {#read_from}; by default a reset is one of the {Warnings#warnings}
        # @yieldparam message [Message]
        # @return [Enumerator] without a block
        def follow(cursor = nil, on_reset: nil)
          return enum_for(:follow, cursor, on_reset:) unless block_given?

          on_reset ||= -> { warn_about("#{session.uid} was rewritten, so its messages began again") }
          Tail.open(self, cursor, stays: true) do |tail|
            Kernel.loop do
              tail.poll(on_reset) { |message, _index| yield message }
              tail.wait
            end
          end
        end

        # What a {Tail} needs to know of this reader: the built-in agent that gives its very messages, if one does; the
        # files that a Ruby reader reads, if they are known; and its options.
        # @api private
        def tail_source
          is_plain = %i[each_message each_record].all? { |name| method(name).owner == Base }
          { native: nil, paths: is_plain ? [record_path] : [], events: include_events ? true : false, spills: false }
        end

        # @api private
        def take_diagnostic(diagnostic) = note(diagnostic)
      end
    end
  end
end
