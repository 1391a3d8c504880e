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
            options[:json] ? print_json(stores) : stores.each { |store| print_store(store) }
            0
          end

          def print_store(store)
            lines = store.layers.map { |layer| "#{layer.kind}: #{Text.utf8(layer.path)} [#{layer.format}]" } +
                    store.env_overrides.map { |override| describe(override) } +
                    ["retention: #{store.retention ? "#{store.retention} days" : "none"}"] +
                    store.warnings.map { |warning| "warning: #{warning}" }
            out.puts("#{store.label}#{" (not installed)" unless store.installed?}")
            out.puts(lines.map { |line| "  #{Text.line(line)}" }, "")
          end

          def describe(override)
            "env: #{override.name} #{override.active? ? "= #{Text.utf8(override.value)}" : "(not set)"}"
          end
        end
      end
    end
  end
end
