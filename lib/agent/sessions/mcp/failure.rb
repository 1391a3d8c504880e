# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      # A request that breaks the protocol, and is answered with a JSON-RPC error.
      # @api private
      class Failure < Error
        CODES = { parse: -32_700, request: -32_600, method: -32_601, params: -32_602, version: -32_022 }.freeze

        def initialize(kind, message, data = nil)
          super(message)
          @members = { code: CODES.fetch(kind), message:, data: }.compact
        end

        def response(id) = { jsonrpc: "2.0", id:, error: @members }
      end

      # A call that the model can correct. Its message is sent as it is, so it never holds log text or an argument.
      # @api private
      class Refusal < Error; end
    end
  end
end
