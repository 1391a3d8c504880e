# frozen_string_literal: true

%w[csv pricing usage_records usage_table].each { |name| require_relative "../#{name}" }

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Usage < Command
          command "usage", "tokens used and their cost (--by model|day|week|block|repo|session|…)"
          option "--by KEYS", "Group by agent (default), model, project, repo, branch, session, day, week, month or " \
                              "block; combine with commas", values: UsageQuery::KEYS
          include Filters
          include Pricing
          option "--limit N", "Only the largest N rows, or the latest N if they are by time"
          json_option
          option "--csv", "Output CSV"
          example "--by day --since 30d", "each of the last 30 days"
          example "--by month,model", "each model in each month"
          example "--by block --since 1d", "five-hour blocks, and the time left in the open one"
          example "--by session --here --limit 10", "this repository's ten largest sessions"

          TIMES = %i[day week month block].freeze

          private

          def run(*operands)
            refuse(operands)
            raise Mistake, "use either --json or --csv" if options[:json] && options[:csv]

            most = limit
            report, rows, lines = with_meter { |meter| answer(meter, most) }
            out.puts(lines) if lines.any?
            out.flush
            account_for(report, rows)
            report_troubles(report.troubles) | report_unread_details(report, rows) ? 1 : 0
          end

          def answer(meter, most)
            keys = options.fetch(:by, "agent").scrub.split(",").map(&:strip)
            report = Sessions.usage(by: keys, **filters, prices:, progress: meter.progress)
            rows = ordered(most ? foremost(report, most) : report.rows)
            [report, rows, render(report, rows)]
          end

          def render(report, rows)
            return UsageTable.new(out, report).lines(rows) unless options[:json] || options[:csv]

            records = UsageRecords.new(report)
            options[:json] ? [Text.json(rows.map { |row| records.json(row) })] : Csv.lines(records.table(rows))
          end

          def times(row) = row.group.slice(*TIMES).values.map(&:to_s)

          # Times in order, and otherwise the largest first.
          def ordered(rows) = rows.sort_by.with_index { |row, index| [times(row), -row.tokens, index] }

          def foremost(report, count)
            report.sort_by.with_index { |row, index| [times(row), row.tokens, -index] }.last(count).reverse
          end

          def account_for(report, rows)
            hidden = report.count - rows.size
            err.puts(report.without_tokens.empty? ? "no sessions found" : "no tokens in this choice") if report.none?
            err.puts("#{Text.count(hidden, "more row")} not shown#{hint_of_total(rows)}") if hidden.positive?
            err.puts("estimated #{price_basis}") if report.estimated_cost
            err.puts(unpriced(report.estimate)) unless report.estimate.complete?
            account_for_tokens(report)
          end

          def hint_of_total(rows) = (", but in the total" unless options[:json] || options[:csv] || rows.empty?)

          def account_for_tokens(report)
            copies = Text.count(report.copies, "copied request")
            silent = report.without_tokens.filter_map { |agent, (count, all)| share(agent, count, all) }
            err.puts("#{copies} not counted again (forks, resumes)") if report.copies.positive?
            err.puts("no tokens recorded: #{silent.join(", ")}") if silent.any?
          end

          def share(agent, count, all)
            "#{agent} (#{"#{count} of " if count < all}#{Text.count(all, "session")})" if count.positive?
          end

          # A title or a project may be in a file that the count did not need.
          def report_unread_details(report, rows)
            sessions = rows.filter_map { |row| report.session_of(row) }.uniq(&:agent)
            told = report.troubles.warnings.join("\n")
            unread = sessions.flat_map(&:listing_warnings).uniq.reject { |text| told.include?(text) }
            unread.each { |text| err.puts("warning: #{Text.line(text)}") }.any?
          end
        end
      end
    end
  end
end
