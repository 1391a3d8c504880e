# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Limits < Command
          command "limits", "how much of each plan's quota was used, as last recorded"
          option "--agent NAME", "Only this agent", values: Filters::AGENTS
          json_option
          example "", "every quota that an agent recorded"
          example "--agent codex --json", "Codex's windows, for a status line"

          HEADER = %w[AGENT LIMIT USED RESETS RECORDED].freeze

          private

          def run(*operands)
            refuse(operands)
            limits = with_meter { Sessions.limits(agent: agent_named(options[:agent]), env:, on_trouble:) }
            options[:json] ? print_json(limits.map { |limit| fields(limit) }) : print_table(limits)
            out.flush
            err.puts("no limits recorded") if limits.empty?
            report_troubles ? 1 : 0
          end

          def fields(limit) = { **limit.to_h, age_seconds: limit.age(now).round, reset: limit.reset?(now) }

          def print_table(limits)
            return if limits.empty?

            header, *lines = Text.table([HEADER, *limits.map { |limit| cells(limit) }], %i[left left right left left])
            out.puts(out.paint(header, :bold), lines)
          end

          def cells(limit)
            recorded = "#{Text.span(limit.age(now))} ago#{", on a refused request" if limit.refused}"
            [limit.agent.to_s, Text.shorten(limit.name, GROUP_COLUMN_MAX), limit.reset?(now) ? "-" : percent(limit),
             resets(limit), recorded]
          end

          # Rounded down, so that only a spent quota shows as 100%.
          def percent(limit) = limit.used_percent ? "#{limit.used_percent.round(6).floor}%" : "?"

          def resets(limit)
            return "has reset since (was #{percent(limit)})" if limit.reset?(now)

            limit.resets_at ? "#{Text.minute(limit.resets_at.getlocal)}, in #{Text.span(limit.resets_at - now)}" : "?"
          end
        end
      end
    end
  end
end
