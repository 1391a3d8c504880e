# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # The table of +usage+.
      # @api private
      class UsageTable
        BAR_WIDTH = 10
        EIGHTHS = ["", *"▏▎▍▌▋▊▉".chars].freeze
        PROJECT_WIDTH = 40
        TITLE_WIDTH = 50

        def initialize(out, report)
          @out = out
          @report = report
          @by_session = report.by.include?(:session)
          @has_costs = !report.total&.cost.nil?
        end

        def lines(rows)
          return [] if rows.empty?

          table = [heading, *rows.map { |row| names(row) + figures(row.sessions, row.usage, row.estimate) }, total]
          header, *lines, last = Text.table(with_marks_apart(table), sides(table.first))
          [@out.paint(header.rstrip, :bold), *with_bars(lines, rows), @out.paint(last.rstrip, :bold),
           *rows.select { |row| row.block&.open? }.map { |row| open_block(row) }]
        end

        private

        def labels = @by_session ? @report.by | %i[project title] : @report.by

        def heading
          [*labels, "sessions", *Text::BUCKETS.values, *("cost" if @has_costs), "estimate"].map do |name|
            name.to_s.upcase
          end
        end

        def sides(cells) = cells.each_index.map { |column| column < labels.size ? :left : :right }

        def names(row)
          session = @report.session_of(row)
          labels.map do |key|
            next Text.snippet(session&.title || "-", TITLE_WIDTH) if key == :title
            next Text.shorten(session&.project_path || "-", PROJECT_WIDTH) unless row.group.key?(key)

            value = row.group[key] || UsageRecords::UNKNOWN
            key == :session ? Text.line(value) : Text.shorten(value, GROUP_COLUMN_MAX)
          end
        end

        def total = ["TOTAL", *([""] * (labels.size - 1)), *figures(@report.sessions, @report.total, @report.estimate)]

        def figures(sessions, usage, estimate)
          counts = [sessions, *usage.to_h.values_at(*Text::BUCKETS.keys)].map { |count| Text.number(count) }
          cost = Pricing.figure(usage.cost, usage.cost.nil? || estimate.uncosted_tokens.zero?)
          [*counts, *(cost if @has_costs), Pricing.figure(estimate.cost, estimate.complete?)]
        end

        # Keeps the cents of a column in line where only some figures have a mark.
        def with_marks_apart(table)
          table.transpose.each_with_index.map do |cells, column|
            next cells unless column >= labels.size && cells.any? { |cell| cell.end_with?("+") }

            cells.map { |cell| cell.end_with?("+") ? cell : "#{cell} " }
          end.transpose
        end

        def with_bars(lines, rows)
          sizes = rows.map(&:tokens)
          largest = [sizes.max, 1].max
          lines.zip(sizes).map do |line, size|
            whole, rest = (size * BAR_WIDTH * 8 / largest).clamp(1..).divmod(8)
            "#{line}  #{@out.paint("#{"█" * whole}#{EIGHTHS[rest]}", :cyan)}"
          end
        end

        def open_block(row)
          block = row.block
          name = row.group.except(:block).values.map { |value| Text.line(value || UsageRecords::UNKNOWN) }.join(" / ")
          cost = ("#{Pricing.figure(block.cost_per_hour, row.estimate.complete?)} an hour" if block.cost_per_hour)
          rates = ["#{Text.count(block.tokens_per_minute, "token")} a minute", *cost].join(" and ")
          "#{name}: #{Text.span(block.seconds_left)} left in the open block, at #{rates}"
        end
      end
    end
  end
end
