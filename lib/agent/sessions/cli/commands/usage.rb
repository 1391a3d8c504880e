# frozen_string_literal: true

require_relative "../pricing"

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
          option "--requests", "A row for each request instead, as JSONL or with --csv", newer: true
          row_options
          example "--by day --since 30d", "each of the last 30 days"
          example "--by month,model", "each model in each month"
          example "--by block --since 1d", "five-hour blocks, and the time left in the open one"
          example "--by session --here --limit 10", "this repository's ten largest sessions"
          example "--requests > requests.jsonl", "every request, for DuckDB"

          FIGURES = %w[sessions input output cache_read cache_creation reasoning cost estimated_cost uncosted_tokens
                       unpriced_tokens unpriced_searches].freeze
          DETAILS = { session: %w[title project_path], block: UsageReport::Block.members.map(&:to_s) }.freeze

          private

          def run(*operands)
            refuse(operands)
            options[:requests] ? list_requests : total
          end

          def list_requests
            raise Mistake, "--requests does not go with --by or --limit" if options[:by] || options[:limit]

            with_meter do |meter|
              requests = Sessions.requests(**filters, prices:, progress: meter.progress, on_trouble:)
              RequestRows.new(csv: options.key?(:csv)).each_piece(requests) do |lines|
                meter.aside { out.stream(lines) }
              end
            end
            report_troubles ? 1 : 0
          end

          def total
            most = limit
            by = list(:by) || :agent
            report = with_meter { |meter| Sessions.usage(by:, **filters, prices:, progress: meter.progress) }
            rows = report.ranked(limit: most)
            rows_wanted? ? print_records(report.by, rows) : print_table(report, rows)
            account_for(report, rows)
            report_troubles(report.troubles) | report_unread_details(report, rows) ? 1 : 0
          end

          def print_records(keys, rows)
            records = with_meter { rows.map { |row| options[:csv] ? { **row.as_json, **row.group } : row.as_json } }
            details = DETAILS.flat_map { |key, names| keys.include?(key) ? names : [] }
            print_rows(records, [*keys.map(&:to_s), *FIGURES, *details])
          end

          def print_table(report, rows)
            return if rows.empty?

            table = with_meter { UsageTable.new(out, report, rows) }
            out.puts(table.lines)
            note("no room for #{table.left_out.join(", ")}; see --json or --csv") if table.left_out.any?
          end

          def account_for(report, rows)
            hidden = report.count - rows.size
            nothing = report.without_tokens.empty? ? "no sessions found" : "no tokens in this choice"
            report_nothing(nothing) if report.none?
            note("#{Text.count(hidden, "more row")} not shown#{hint_of_total(rows)}") if hidden.positive?
            note("estimated #{price_basis}") if report.estimated_cost
            note(unpriced(report.estimate)) unless report.estimate.complete?
            account_for_tokens(report)
          end

          def hint_of_total(rows) = (", but in the total" unless rows_wanted? || rows.empty?)

          def account_for_tokens(report)
            copies = Text.count(report.copies, "copied request")
            silent = report.without_tokens.filter_map { |agent, (count, all)| share(agent, count, all) }
            err.puts("#{copies} not counted again (forks, resumes)") if report.copies.positive?
            note("no tokens recorded: #{silent.join(", ")}") if silent.any?
          end

          def share(agent, count, all)
            "#{agent} (#{"#{count} of " if count < all}#{Text.count(all, "session")})" if count.positive?
          end

          # A title or a project may be in a file that the count did not need.
          def report_unread_details(report, rows)
            sessions = rows.filter_map(&:session).uniq(&:agent)
            told = report.troubles.warnings.join("\n")
            unread = sessions.flat_map(&:listing_warnings).uniq.reject { |text| told.include?(text) }
            unread.each { |text| err.puts("warning: #{Text.line(text)}") }.any?
          end
        end
      end
    end
  end
end
