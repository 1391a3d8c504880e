# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Archive < Command
          command "archive DIR", "copy sessions to a folder that outlasts the agents' clean-ups",
                  operand_values: :directory
          include Filters
          option "--dry-run", "Only say what would be copied"
          row_options
          example "~/agent-archive", "everything that is new since the last run"
          example "~/agent-archive --here --dry-run", "what there is to copy of this repository"

          COLUMNS = %w[uid agent path files rows bytes earlier].freeze

          private

          def run(dir = nil, *operands)
            refuse(operands)
            warn_of_syncing(required(dir))
            report = with_meter do |meter|
              Sessions.archive(dir, dry_run: options.key?(:dry_run), progress: meter.progress, **filters)
            end
            rows_wanted? ? print_rows(report.copies, COLUMNS) : print_copies(report)
            report_nothing("no sessions found") if report.copies.empty? && report.unchanged.zero?
            report_troubles(report.troubles) ? 1 : 0
          end

          def warn_of_syncing(dir)
            services = ArchiveFolder.new(dir, env).synced_to
            return if services.empty?

            note("warning: #{Text.line(dir)} is synced to #{services.join(" and ")}, and an archive is not redacted")
          end

          def print_copies(report)
            out.puts(Text.table(report.copies.map { |copy| cells(copy) }, %i[left right left]))
            verb = options[:dry_run] ? "would copy" : "copied"
            amount = "#{Text.count(report.copies.size, "session")} (#{Text.size(report.bytes)})"
            rest = "#{Text.number(report.unchanged)} unchanged"
            out.puts(out.folded("#{verb} #{amount} to #{out.path(report.path)}; #{rest}"))
          end

          def cells(copy)
            amounts = { "file" => copy.files, "row" => copy.rows }.select { |_, count| count.positive? }
            notes = amounts.map { |noun, count| Text.count(count, noun) }
            notes << "its earlier state kept in #{out.path(copy.earlier)}" if copy.earlier
            [Text.line(copy.session.uid), Text.size(copy.bytes), notes.join(", ")]
          end
        end
      end
    end
  end
end
