# frozen_string_literal: true

require_relative "../call_lines"

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Tools < Command
          command "tools", "tool calls, failures and time (--by tool|command|file|agent)"
          option "--by KEY", "Group by tool (default), command, file or agent", values: ToolQuery::KEYS
          option "--failed", "List the calls that failed, each with the last lines of its output"
          option "--kind KINDS", "Only #{ToolCall::KINDS.join(", ")}; combine with commas", values: ToolCall::KINDS
          option "--name NAME", "Only the tool of this name"
          option "--file PATH", "Only calls that read or changed this file, or one below this folder", values: :file
          include Filters
          include CallLines
          option "--limit N", "Only the first N rows or calls"
          row_options
          example "--by command --since 2w", "which commands run most, and fail most"
          example "--failed --here --limit 5", "what went wrong in this repository"
          example "--by file --kind edit", "the files that are edited most"

          FIGURES = %w[CALLS FAILED DENIED TIME].map { |header| Table.column(header, :right) }.freeze
          COLUMNS = ToolReport::Row.members.map(&:to_s).freeze
          CALL_COLUMNS = %w[uid agent project_path index id name kind status exit_code command files at finished_at
                            duration last_lines].freeze

          private

          def run(*operands)
            refuse(operands)
            raise Mistake, "--failed lists calls, and --by counts them: use one" if options[:failed] && options[:by]

            options[:failed] ? list_failures : count_calls
            report_troubles ? 1 : 0
          end

          def choice(meter)
            { kind: list(:kind), **options.slice(:name, :file), **filters,
              progress: meter.progress, on_trouble: }
          end

          def count_calls
            most = limit
            report = with_meter { |meter| Sessions.tools(by: options.fetch(:by, :tool), **choice(meter)) }
            rows = report.first(most || report.rows.size)
            rows_wanted? ? print_rows(rows, COLUMNS) : print_table(rows, report)
            out.flush
            account_for(report)
            on_trouble.call(report.troubles)
          end

          def print_table(rows, report)
            return if rows.empty?

            body = [*rows, report.total.with(group: "TOTAL")].map { |row| cells(row) }
            names = Table.column(report.by.to_s.upcase, cut: report.by == :file ? :start : :middle, least: 20)
            out.puts(Table.new(out, [names, *FIGURES], body, total: true).lines)
          end

          def cells(row)
            time = row.duration ? "#{Text.duration(row.duration)}#{"+" if row.timed < row.calls}" : "-"
            counts = [row.calls, row.failed, row.denied].map { |count| Table.count(count) }
            [out.path(row.label), *counts, time]
          end

          def account_for(report)
            total = report.total
            return report_nothing("no tool calls found") if total.calls.zero?

            if total.timed.between?(1, total.calls - 1)
              note("the logs time #{Text.number(total.timed)} of the calls; + marks a time that leaves others out")
            end
            err.puts("#{Text.count(total.unanswered, "call")} with no result in the log") if total.unanswered.positive?
            copies = Text.count(report.copies, "copied call")
            err.puts("#{copies} not counted again (forks, resumes)") if report.copies.positive?
          end

          def list_failures
            count = with_meter do |meter|
              calls = Sessions.tool_calls(status: :failed, **choice(meter))
              calls = calls.take(limit) if limit
              rows_wanted? ? stream_rows(calls, CALL_COLUMNS, meter) : print_failures(calls, meter)
            end
            report_nothing("no failed calls found") if count.zero? && limit != 0
          end

          def print_failures(calls, meter)
            count = 0
            calls.each { |call| meter.aside { out.stream([*("" if (count += 1) > 1), *failure(call)]) } }
            count
          end
        end
      end
    end
  end
end
