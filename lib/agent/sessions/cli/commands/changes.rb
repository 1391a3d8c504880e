# frozen_string_literal: true

require_relative "../call_lines"

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Changes < Command
          command "changes [PATH]", "the edits to a file or below a folder, newest first", operand_values: :file
          option "--patch", "Print the diffs", short: "-p"
          include Filters
          include CallLines
          option "--limit N", "Only the newest N"
          row_options
          pager_option
          example "app/models/cart.rb --limit 1 --patch", "which session last changed this file, and how"
          example ". --since 1d", "all that agents edited here in the last day"

          CAVEAT = "changes made by shell commands, other than patches, are not seen"
          COLOURS = { "+" => :green, "-" => :red, "@" => :cyan }.freeze
          COLUMNS = %w[uid agent project_path index at name status path moved_to added removed prompt].freeze

          private

          def run(path = nil, *operands)
            refuse(operands)
            changes = with_meter do |meter|
              Sessions.changes(path, limit:, **filters, progress: meter.progress, on_trouble:)
            end
            rows_wanted? ? print_rows(changes, COLUMNS) : paged { print_changes(changes) }
            changes.empty? ? report_nothing("no edits found; #{CAVEAT}") : note(CAVEAT)
            report_troubles ? 1 : 0
          end

          def print_changes(changes)
            changes.each_with_index do |change, place|
              lines = [heading(change), *origin(change), *(patch(change) if options[:patch])]
              out.stream(place.zero? ? lines : ["", *lines])
            end
          end

          def heading(change)
            path = [change.path, *change.moved_to].map { |name| out.path(name) }.join(" → ")
            counts = [out.paint("+#{change.added || "?"}", :green), out.paint("-#{change.removed || "?"}", :red)]
            doubt = "  (no result in the log)" if change.call.status == :unanswered
            rest = "  #{counts.join(" ")}#{doubt}"
            out.paint(out.fitted(path, Columns.width(rest), :start), :bold) + rest
          end

          def origin(change)
            prompt = "  #{Text.snippet(change.prompt, [out.width - 2, 20].max)}" if change.prompt
            [time_and_session(change.call), *prompt]
          end

          def patch(change)
            return ["  (the log does not have the text of this edit)"] unless change.diff

            Text.block(change.diff).lines(chomp: true).map.with_index do |line, number|
              out.paint(line, *(number < 2 ? :bold : COLOURS[line[0]]))
            end
          end
        end
      end
    end
  end
end
