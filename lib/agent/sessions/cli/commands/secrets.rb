# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Secrets < Command
          command "secrets", "find keys and passwords that are in the logs"
          include Filters
          option "--limit N", "Show at most N secrets"
          row_options
          example "", "every store; the exit status is 1 if any is found"
          example "--here --since 1w", "this repository's recent sessions"
          example "--json", "with every file that each one is in"

          ORIGINS = { typed: "typed", tool: "from a tool", assistant: "written by the model",
                      other: "in context or bookkeeping" }.freeze
          LOCATIONS_SHOWN = 3
          COLUMNS = %w[kind preview origin count synced agent uid path line row].freeze

          private

          def error_status = 2

          def run(*operands)
            refuse(operands)
            most = limit
            found = with_meter { |meter| Sessions.secrets(**filters, progress: meter.progress, on_trouble:) }
            show(found.first(most || found.size))
            incomplete = report_troubles
            return note(verdict(found)).then { 1 } if found.any?

            report_nothing("no secrets found#{" in what could be read" if incomplete}")
            incomplete ? error_status : 0
          end

          def show(secrets)
            return print_rows(secrets, COLUMNS) if rows_wanted?

            out.puts(secrets.flat_map { |secret| [heading(secret), *places(secret.locations), ""] })
            out.flush
          end

          def heading(secret)
            "#{out.paint(secret.kind, :bold, :red)}  #{out.paint(Text.line(secret.preview), :bold)}  " \
              "#{ORIGINS.fetch(secret.origin)}, #{Text.count(secret.count, "time")}#{synced(secret)}"
          end

          def synced(secret)
            services = secret.locations.flat_map(&:synced_to).uniq
            ", #{out.paint("synced to #{services.join(" and ")}", :yellow)}" if services.any?
          end

          def places(locations)
            lines = locations.first(LOCATIONS_SHOWN).map { |location| place(location) }
            more = locations.size - LOCATIONS_SHOWN
            more.positive? ? [*lines, "  and #{Text.count(more, "more place")}; --json lists them all"] : lines
          end

          def place(location)
            within = location.row ? " (#{location.row})" : location.line&.then { |line| ":#{line}" }
            file = out.paint(out.fitted(out.path(location.path) + Text.line(within), 4, :middle), :dim)
            owner = out.fitted(Text.line(location.uid || location.agent), 2, :middle)
            out.interactive? ? "  #{owner}\n    #{file}" : "  #{owner}  #{file}"
          end

          def verdict(found)
            "#{Text.count(found.size, "secret")} found. Rotate any that is real: it was probably sent to the model's " \
              "provider, and deleting a log does not revoke it."
          end
        end
      end
    end
  end
end
