# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Usage < Command
          command "usage", "tokens used (--by agent|project|model|day|month|session)"
          option "--by KEYS", "Group by agent (default), project, model, day, month or session; combine with commas",
                 values: UsageQuery::KEYS
          include Filters
          json_option
          example "--by day --since 30d", "each of the last 30 days"
          example "--by month,model", "each model in each month"
          example "--by session --here", "this repository's sessions"

          DATES = %i[day month].freeze
          UNKNOWN = "(unknown)"
          BAR_WIDTH = 10
          EIGHTHS = ["", *"▏▎▍▌▋▊▉".chars].freeze

          private

          def run(*operands)
            refuse(operands)
            keys = options.fetch(:by, "agent").scrub.split(",").map(&:strip)
            report = with_meter { |meter| Sessions.usage(by: keys, **filters, progress: meter.progress) }
            rows = ordered(report)
            options[:json] ? print_json(rows.map { |row| fields(row) }) : print_table(rows, report)
            out.flush
            account_for(report)
            report_troubles(report.troubles) ? 1 : 0
          end

          # Dates in order, and otherwise the largest first.
          def ordered(report)
            report.sort_by.with_index { |row, index| [row.group.slice(*DATES).values.map(&:to_s), -tokens(row), index] }
          end

          def tokens(row) = Text::BUCKETS.keys.sum { |bucket| row.usage.public_send(bucket).to_i }

          def fields(row)
            name = row.group.values.map { |value| value || UNKNOWN }.join(" / ")
            { group: name, sessions: row.sessions, **row.usage.to_h, keys: row.group }
          end

          def print_table(rows, report)
            return if rows.empty?

            @priced = !report.total.cost.nil?
            table = [heading(report), *rows.map { |row| cells(row) }, total_cells(report)]
            sides = table.first.each_index.map { |column| column < report.by.size ? :left : :right }
            header, *lines, total = Text.table(table, sides)
            out.puts(out.paint(header, :bold), with_bars(lines, rows), out.paint(total, :bold))
          end

          def heading(report)
            [*report.by, "sessions", *Text::BUCKETS.values, *("cost" if @priced)].map { |name| name.to_s.upcase }
          end

          def cells(row)
            names = row.group.map do |key, value|
              key == :session ? Text.line(value) : Text.shorten(value || UNKNOWN, GROUP_COLUMN_MAX)
            end
            names + figures(row.sessions, row.usage)
          end

          def total_cells(report) = ["TOTAL", *([""] * (report.by.size - 1)), *figures(report.sessions, report.total)]

          def figures(sessions, usage)
            counts = [sessions, *usage.to_h.values_at(*Text::BUCKETS.keys)].map { |count| Text.number(count) }
            @priced ? counts << Text.dollars(usage.cost) : counts
          end

          def with_bars(lines, rows)
            largest = [*rows.map { |row| tokens(row) }, 1].max
            lines.zip(rows).map do |line, row|
              whole, rest = (tokens(row) * BAR_WIDTH * 8 / largest).clamp(1..).divmod(8)
              "#{line}  #{out.paint("#{"█" * whole}#{EIGHTHS[rest]}", :cyan)}"
            end
          end

          def account_for(report)
            copies = Text.count(report.copies, "copied request")
            silent = report.without_tokens.filter_map { |agent, (count, all)| share(agent, count, all) }
            err.puts(report.without_tokens.empty? ? "no sessions found" : "no tokens in this choice") if report.none?
            err.puts("#{copies} not counted again (forks, resumes)") if report.copies.positive?
            err.puts("no tokens recorded: #{silent.join(", ")}") if silent.any?
          end

          def share(agent, count, all)
            "#{agent} (#{"#{count} of " if count < all}#{Text.count(all, "session")})" if count.positive?
          end
        end
      end
    end
  end
end
