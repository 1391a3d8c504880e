# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # The table of +usage+. Where a terminal has no room for the buckets, it has their sum.
      # @api private
      class UsageTable
        BAR_WIDTH = 10
        EIGHTHS = ["", *"▏▎▍▌▋▊▉".chars].freeze
        PROJECT_WIDTH = 40
        TITLE_WIDTH = 50
        PATHS = { cut: :start, least: 16 }.freeze
        NAMES = { cut: :middle, least: 18 }.freeze
        FITS = { project: PATHS, repo: PATHS, session: NAMES, model: NAMES, branch: NAMES }.freeze
        DETAILS = { project: { **PATHS, spare: 4 }, title: { cut: :end, least: 24 } }.freeze

        def initialize(out, report, rows)
          @out = out
          @report = report
          @rows = rows
          @details = report.by.include?(:session) ? DETAILS.except(*report.by) : {}
          @has_costs = !report.total.cost.nil?
          @buckets = Text::BUCKETS
          @table = table
          return if @table.roomy?

          @buckets = { tokens: "tokens" }
          @table = table
        end

        def lines = [*@table.lines, *@out.folded(@rows.select { |row| row.block&.open? }.map { |row| open_block(row) })]

        # What there was no room for.
        def left_out = [*@table.left_out.map(&:downcase), *("the kinds of token" if @buckets.key?(:tokens))]

        private

        def table
          sum = UsageReport::Row.new(group: {}, sessions: @report.sessions, usage: @report.total,
                                     estimate: @report.estimate)
          total = ["TOTAL", *([""] * (@report.by.size + @details.size - 1))]
          names = [*@rows.map { |row| names(row) }, total]
          cells = [names, counts([*@rows, sum]), dollars([*@rows, sum]), [*bars, ""]].transpose
          Table.new(@out, columns, cells.map { |groups| groups.flatten(1) }, total: true)
        end

        def columns
          labels = @report.by.to_h { |key| [key, FITS.fetch(key, {})] }.merge(@details)
          [*labels.map { |key, fit| Table.column(key.to_s.upcase, **fit) }, Table.column("SESSIONS", :right, spare: 3),
           *@buckets.values.map { |name| Table.column(name.upcase, :right) },
           *([Table.column("COST", :right, spare: 2)] if @has_costs), Table.column("ESTIMATE", :right),
           Table.column(spare: 1, style: :cyan)]
        end

        def names(row)
          details = { project: name(row.session&.project_path || "-", PROJECT_WIDTH),
                      title: Text.snippet(row.session&.title || "-", TITLE_WIDTH) }
          [*row.labels.map { |key, value| key == :session ? Text.line(value) : name(value, GROUP_COLUMN_MAX) },
           *details.values_at(*@details.keys)]
        end

        def name(value, piped_width) = @out.interactive? ? @out.path(value) : Text.shorten(value, piped_width)

        def counts(rows)
          rows.map do |row|
            [row.sessions, *{ **row.usage.to_h, tokens: row.tokens }.values_at(*@buckets.keys)].map { Table.count(_1) }
          end
        end

        def dollars(rows)
          costs = rows.map { Pricing.figure(_1.usage.cost, _1.usage.cost.nil? || _1.estimate.uncosted_tokens.zero?) }
          estimates = rows.map { |row| Pricing.figure(row.estimated_cost, row.estimate.complete?) }
          [(costs if @has_costs), estimates].compact.map { |column| with_marks_apart(column) }.transpose
        end

        # Keeps the cents of a column in line where only some figures have a mark.
        def with_marks_apart(cells)
          return cells if cells.none? { |cell| cell.end_with?("+") }

          cells.map { |cell| cell.end_with?("+") ? cell : "#{cell} " }
        end

        def bars
          largest = [*@rows.map(&:tokens), 1].max
          @rows.map do |row|
            whole, rest = (row.tokens * BAR_WIDTH * 8 / largest).clamp(1..).divmod(8)
            "#{"█" * whole}#{EIGHTHS[rest]}"
          end
        end

        def open_block(row)
          block = row.block
          name = Text.line(row.labels.except(:block).values.join(" / "))
          cost = ("#{Pricing.figure(block.cost_per_hour, row.estimate.complete?)} an hour" if block.cost_per_hour)
          rates = ["#{Text.count(block.tokens_per_minute, "token")} a minute", *cost].join(" and ")
          "#{name}: #{Text.span(block.seconds_left)} left in the open block, at #{rates}"
        end
      end
    end
  end
end
