# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Doctor < Command
          command "doctor [AGENT]", "verify on-disk layout against the adapter's claims",
                  flags: "[--deep] [--json]", operand_values: Filters::AGENTS
          option "--deep", "Also read the newest sessions: unknown record types, damage, sessions with no messages"
          json_option
          example "", "check every store"
          example "claude --deep", "check that Claude's newest sessions read cleanly"

          private

          def run(agent = nil, *)
            checks = with_meter { Sessions.doctor(agent_named(agent), env:, deep: options.fetch(:deep, false)) }
            options[:json] ? print_json(checks) : checks.group_by(&:agent).each { |name, own| print_checks(name, own) }
            checks.any? { |check| check.status == :fail } ? 1 : 0
          end

          def print_checks(agent, checks)
            lines = checks.map { |check| "  #{STATUS_MARKS[check.status]} #{check.claim}: #{Text.line(check.detail)}" }
            out.puts(agent.to_s, lines)
          end
        end
      end
    end
  end
end
