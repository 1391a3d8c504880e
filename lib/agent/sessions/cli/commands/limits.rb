# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Limits < Command
          command "limits", "how much of each plan's quota was used, as last recorded"
          option "--agent NAME", "Only this agent; combine with commas", values: Filters::AGENTS
          home_option
          row_options
          example "", "every quota that an agent recorded"
          example "--agent codex --json", "Codex's windows, for a status line"

          COLUMNS = [*Limit.members.map(&:to_s), "age_seconds", "reset"].freeze
          TABLE = [Table.column("AGENT"), Table.column("LIMIT", cut: :end), Table.column("USED", :right),
                   Table.column("RESETS"), Table.column("RECORDED")].freeze

          private

          def run(*operands)
            refuse(operands)
            limits = with_meter { Sessions.limits(agent: chosen_agents, env:, homes:, on_trouble:) }
            rows_wanted? ? print_rows(limits.map { |limit| limit.as_json(now:) }, COLUMNS) : print_table(limits)
            report_nothing("no limits recorded") if limits.empty?
            report_troubles ? 1 : 0
          end

          def print_table(limits)
            out.puts(Table.new(out, TABLE, limits.map { |limit| cells(limit) }).lines) if limits.any?
          end

          def cells(limit)
            age = "#{Text.span(limit.age(now))} ago"
            [limit.agent.to_s, Text.shorten(limit.name, GROUP_COLUMN_MAX), limit.reset?(now) ? "-" : percent(limit),
             resets(limit), limit.refused ? ["#{age}, on a refused request", "#{age}, refused"] : age]
          end

          # Rounded down, so that only a spent quota shows as 100%.
          def percent(limit) = limit.used_percent ? "#{limit.used_percent.round(6).floor}%" : "?"

          def resets(limit)
            return "has reset since (was #{percent(limit)})" if limit.reset?(now)

            left = "in #{Text.span(limit.resets_at - now)}" if limit.resets_at
            left ? ["#{Text.minute(limit.resets_at.getlocal)}, #{left}", left] : "?"
          end
        end
      end
    end
  end
end
