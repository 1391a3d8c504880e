# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Audit < Command
          command "audit", "bytes per store and sync/backup exposure", flags: "[--json]"
          json_option
          example "", "is any store in Dropbox, iCloud or the like?"

          private

          def run(*)
            findings = with_meter { Sessions.audit(env:, on_trouble:) }
            options[:json] ? print_json(findings) : print_table(findings)
            report_troubles ? 1 : 0
          end

          def print_table(findings)
            rows = findings.map do |finding|
              synced = "  SYNCED: #{finding.synced_to.join(", ")}" if finding.synced_to.any?
              ["#{finding.agent}/#{finding.kind}", Text.size(finding.bytes), "#{Text.line(finding.path)}#{synced}"]
            end
            exposed = findings.select { |finding| finding.synced_to.any? }.sum(&:bytes)
            out.puts(Text.table(rows, %i[left right left]), "#{Text.size(exposed)} in synced locations")
          end
        end
      end
    end
  end
end
