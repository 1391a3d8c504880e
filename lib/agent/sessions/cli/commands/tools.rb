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
          json_option
          example "--by command --since 2w", "which commands run most, and fail most"
          example "--failed --here --limit 5", "what went wrong in this repository"
          example "--by file --kind edit", "the files that are edited most"

          HEADER = %w[CALLS FAILED DENIED TIME].freeze
          UNKNOWN = "(unknown)"
          FIELDS = %i[index id name kind status exit_code command files at finished_at duration output].freeze

          private

          def run(*operands)
            refuse(operands)
            raise Mistake, "--failed lists calls, and --by counts them: use one" if options[:failed] && options[:by]

            options[:failed] ? list_failures : count_calls
            report_troubles ? 1 : 0
          end

          def choice(meter)
            { kind: options[:kind]&.scrub&.split(",")&.map(&:strip), **options.slice(:name, :file), **filters,
              progress: meter.progress, on_trouble: }
          end

          def count_calls
            most = limit
            report = with_meter { |meter| Sessions.tools(by: options.fetch(:by, :tool), **choice(meter)) }
            rows = report.first(most || report.rows.size)
            options[:json] ? print_json(rows.map { |row| fields(row) }) : print_table(rows, report)
            out.flush
            account_for(report)
            on_trouble.call(report.troubles)
          end

          def fields(row) = row.to_h.merge(group: row.group || UNKNOWN)

          def print_table(rows, report)
            return if rows.empty?

            body = [*rows, report.total.with(group: "TOTAL")].map { |row| cells(row) }
            table = [[report.by.to_s.upcase, *HEADER], *body]
            header, *lines, total = Text.table(fitted(table), %i[left right right right right])
            out.puts(out.paint(header, :bold), lines, out.paint(total, :bold))
          end

          def fitted(table)
            return table unless out.interactive?

            room = [out.width - table.transpose.drop(1).sum { |column| column.map(&:size).max + 2 }, 20].max
            table.map { |name, *figures| [Text.shorten(name, room), *figures] }
          end

          def cells(row)
            time = row.duration ? "#{Text.duration(row.duration)}#{"+" if row.timed < row.calls}" : "-"
            counts = [row.calls, row.failed, row.denied].map { |count| Text.number(count) }
            [Text.line(row.group || UNKNOWN), *counts, time]
          end

          def account_for(report)
            total = report.total
            return err.puts("no tool calls found") if total.calls.zero?

            if total.timed.between?(1, total.calls - 1)
              err.puts("the logs time #{Text.number(total.timed)} of the calls; + marks a time that leaves others out")
            end
            err.puts("#{Text.count(total.unanswered, "call")} with no result in the log") if total.unanswered.positive?
            copies = Text.count(report.copies, "copied call")
            err.puts("#{copies} not counted again (forks, resumes)") if report.copies.positive?
          end

          def list_failures
            count = with_meter do |meter|
              calls = Sessions.tool_calls(status: :failed, **choice(meter))
              calls = calls.take(limit) if limit
              options[:json] ? stream_json(calls.map { |call| row(call) }, meter) : print_failures(calls, meter)
            end
            err.puts("no failed calls found") if count.zero? && limit != 0
          end

          def row(call)
            { uid: call.uid, agent: call.session.agent, project_path: call.session.project_path,
              **call.deconstruct_keys(FIELDS), last_lines: call.last_lines }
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
