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
          json_option
          example "", "every store; the exit status is 1 if any is found"
          example "--here --since 1w", "this repository's recent sessions"
          example "--json", "with every file that each one is in"

          ORIGINS = { typed: "typed", tool: "from a tool", assistant: "written by the model",
                      other: "in context or bookkeeping" }.freeze
          LOCATIONS_SHOWN = 3

          private

          def error_status = 2

          def run(*operands)
            refuse(operands)
            most = limit
            found = with_meter { |meter| Sessions.secrets(**filters, progress: meter.progress, on_trouble:) }
            show(found.first(most || found.size))
            incomplete = report_troubles
            err.puts(verdict(found, incomplete))
            return 1 if found.any?

            incomplete ? error_status : 0
          end

          def show(secrets)
            return print_json(secrets.map { |secret| row(secret) }) if options[:json]

            out.puts(secrets.flat_map { |secret| [heading(secret), *places(secret.locations), ""] })
            out.flush
          end

          def row(secret)
            { **secret.to_h.except(:locations), count: secret.count, synced: secret.synced?,
                                                **secret.locations.first.to_h.except(:count, :synced_to),
                                                locations: secret.locations }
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
            file = Text.line(location.path) + Text.line(within)
            "  #{Text.line(location.uid || location.agent)}  #{out.paint(file, :dim)}"
          end

          def verdict(found, incomplete)
            return "no secrets found#{" in what could be read" if incomplete}" if found.empty?

            "#{Text.count(found.size, "secret")} found. Rotate any that is real: it was probably sent to the model's " \
              "provider, and deleting a log does not revoke it."
          end
        end
      end
    end
  end
end
