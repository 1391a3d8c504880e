# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Resume < Command
          command "resume ID", "continue a session in its agent", operand_values: %w[latest]
          include Filters
          option "--print", "Only print the command"
          example "latest --here", "carry on where you left off in this repository"
          example "6bb4d3b4 --print", "the command, for a shell"

          private

          # The exit status is the agent's.
          def run(id = nil, *operands)
            refuse(operands)
            resumption = with_meter { Sessions.resumption(Sessions.find(required(id), on_trouble:, **filters), env:) }
            incomplete = report_troubles
            note("the log names no project, so this runs in the current folder") unless resumption.directory
            return out.puts(Text.line(resumption)).then { incomplete ? 1 : 0 } if options[:print]

            status = resumption.run(env:)
            status.exitstatus || (128 + status.termsig)
          end
        end
      end
    end
  end
end
