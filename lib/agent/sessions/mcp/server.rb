# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      # JSON-RPC: tells requests from notifications, and gives each request one response.
      # @api private
      class Server
        def initialize(wire, scope)
          @wire = wire
          @protocol = Protocol.new(scope)
        end

        # Returns when the input has ended and all that it asked for is answered.
        def run
          # Loads everything now, since killing a cancelled call during an autoload would leave a file half loaded.
          Sessions.constants.each { |name| Sessions.const_get(name) }
          @calls = Calls.new
          @wire.each do |message|
            next receive_batch(message) if message.is_a?(Array) && !message.empty?

            receive(message) { |response| @wire.write(response) if response }
          end
          @calls.finish
        end

        private

        # Version 2025-03-26 has batches, whose responses go back together.
        def receive_batch(messages)
          responses = []
          lock = Mutex.new
          messages.each do |message|
            receive(message) do |response|
              is_last = lock.synchronize { (responses << response).size == messages.size }
              @wire.write(responses.compact) if is_last && responses.any?
            end
          end
        end

        # Calls +reply+ once, now or later, with nil if there is nothing to send.
        def receive(message, &reply)
          id = id_of(message)
          return reply.call(nil) if response?(message)
          raise Failure.new(:request, "Invalid request") unless well_formed?(message, id)
          return request(id, message, &reply) if id

          notice(message)
          reply.call(nil)
        rescue Failure => e
          reply.call(e.response(id))
        end

        def id_of(message)
          id = message["id"] if message.is_a?(Hash)
          id if id.is_a?(Integer) || (id.is_a?(String) && id.valid_encoding?)
        end

        def response?(message)
          message.is_a?(Hash) && !message.key?("method") && (message.key?("result") || message.key?("error"))
        end

        def well_formed?(message, id)
          return false unless message.is_a?(Hash) && message["jsonrpc"] == "2.0"

          message["method"].is_a?(String) && (id || !message.key?("id"))
        end

        def notice(message)
          method, params = message.values_at("method", "params")
          @calls.cancel(params["requestId"]) if method == "notifications/cancelled" && params.is_a?(Hash)
        end

        def request(id, message, &reply)
          respond = ->(result) { reply.call(result && { jsonrpc: "2.0", id:, result: }) }
          answer = @protocol.answer(message["method"], message["params"] || {})
          answer.is_a?(Proc) ? @calls.start(id, answer, &respond) : respond.call(answer)
        end
      end
    end
  end
end
