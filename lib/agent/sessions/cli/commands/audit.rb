# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Audit < Command
          command "audit", "bytes per store and sync/backup exposure", flags: "[--json|--csv]"
          row_options
          example "", "is any store in Dropbox, iCloud or the like?"

          COLUMNS = %w[agent kind path bytes synced_to].freeze

          private

          def run(*)
            findings = with_meter { Sessions.audit(env:, on_trouble:) }
            rows_wanted? ? print_rows(findings, COLUMNS) : print_table(findings)
            report_troubles ? 1 : 0
          end

          def print_table(findings)
            rows = findings.map do |finding|
              synced = "  SYNCED: #{finding.synced_to.join(", ")}" if finding.synced_to.any?
              ["#{finding.agent}/#{finding.kind}", Text.size(finding.bytes), "#{out.path(finding.path)}#{synced}"]
            end
            exposed = findings.select { |finding| finding.synced_to.any? }.sum(&:bytes)
            columns = [Table.column, Table.column(nil, :right), Table.column(cut: :start)]
            out.puts(Table.new(out, columns, rows).lines, "#{Text.size(exposed)} in synced locations")
            report_nothing("no stores found", only_on_terminal: true) if findings.empty?
          end
        end
      end
    end
  end
end
