# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Mcp < Command
          command "mcp", "serve this repository's history to an agent, redacted, over MCP"
          option "--everywhere", "Serve the sessions of every project"
          home_option
          example "", "what an agent starts: claude mcp add agent-sessions -- agent-sessions mcp"
          example "--everywhere", "let the agent see other projects too"

          TOO_WIDE = "mcp: this would serve your whole home; start it in a project, or pass --everywhere"

          private

          def run(*operands)
            refuse(operands)
            scope = MCP::Scope.new(".", everywhere: options.key?(:everywhere), env:, homes:)
            raise Mistake, TOO_WIDE if scope.too_wide?

            # A home that does not exist is a mistake to tell now, not in every answer.
            Selection.new(**scope.filters)
            MCP::Server.new(MCP::Wire.claim($stdin, out.io, err.io), scope).run
            0
          end
        end
      end
    end
  end
end
