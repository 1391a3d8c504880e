# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      # Runs a few calls at a time beside the thread that reads, so that a ping or a cancellation gets through.
      # @api private
      class Calls
        AT_ONCE = 4

        Call = Struct.new(:id, :work, :done, :thread, :cancelled)
        private_constant :Call

        def initialize
          @open = {}
          @lock = Mutex.new
          @queue = Queue.new
          @workers = Array.new(AT_ONCE) { Thread.new { run_queued } }
        end

        # +done+ is called once: with the result of +work+, or with nil if it was cancelled.
        def start(id, work, &done)
          @lock.synchronize do
            raise Failure.new(:request, "A call with this id is still running") if @open.key?(id)

            @queue << (@open[id] = Call.new(id, work, done))
          end
        end

        def cancel(id)
          @lock.synchronize do
            call = @open[id] or next
            call.cancelled = true
            call.thread&.kill
          end
        end

        # Waits for all that have been started.
        def finish
          @queue.close
          @workers.each(&:join)
        end

        private

        # Only the work is on the thread that may be killed, so an answer is never half written.
        def run_queued
          while (call = @queue.pop)
            @lock.synchronize { call.thread = Thread.new(&call.work) unless call.cancelled }
            result = call.thread&.value
            @lock.synchronize { @open.delete(call.id) }
            call.done.call(call.cancelled ? nil : result)
          end
        end
      end
    end
  end
end
