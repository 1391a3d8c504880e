# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Where < Command
          command "where [AGENT]", "resolved paths, env overrides, format, retention",
                  flags: "[--json]", operand_values: Filters::AGENTS
          json_option
          example "", "every agent"
          example "claude", "one agent"

          private

          def run(agent = nil, *)
            stores = agent ? [Sessions.locate(agent_named(agent), env:)] : Sessions.all(env:)
            options[:json] ? print_json(stores) : print_stores(stores, fold: out.interactive? && !agent)
            0
          end

          # A variable that leads nowhere is worth seeing.
          def print_stores(stores, fold:)
            absent, shown = stores.partition { fold && !_1.installed? && _1.env_overrides.none?(&:active?) }
            shown.each { |store| print_store(store) }
            report_absent(absent.map(&:agent), "where")
          end

          def print_store(store)
            lines = store.layers.map { |layer| "#{layer.kind}: #{Text.utf8(layer.path)} [#{layer.format}]" } +
                    store.env_overrides.map { |override| describe(override) } +
                    ["retention: #{store.retention ? "#{store.retention} days" : "none"}"] +
                    store.warnings.map { |warning| "warning: #{warning}" }
            out.puts("#{store.label}#{" (not installed)" unless store.installed?}")
            out.puts(out.folded(lines.map { |line| "  #{out.path(line)}" }), "")
          end

          def describe(override)
            "env: #{override.name} #{override.active? ? "= #{Text.utf8(override.value)}" : "(not set)"}"
          end
        end
      end
    end
  end
end
