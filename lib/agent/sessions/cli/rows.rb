# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # Prints results for programs: as JSON, or as CSV with some of the same keys as +columns+.
      # @api private
      module Rows
        private

        def rows_wanted? = options.key?(:json) || options.key?(:csv)

        def print_json(rows) = out.puts(Text.json(rows))

        def print_rows(rows, columns)
          options[:csv] ? out.puts(Csv.line(columns), rows.map { |row| csv_line(row, columns) }) : print_json(rows)
        end

        # Prints each row as it comes, and returns their number.
        def stream_rows(rows, columns, meter)
          return stream_json(rows, meter) unless options[:csv]

          meter.aside { out.stream(Csv.line(columns)) }
          rows.count { |row| meter.aside { out.stream(csv_line(row, columns)) } || true }
        end

        # Streams what +JSON.pretty_generate+ would give for the whole array.
        def stream_json(rows, meter)
          held = nil
          count = rows.count do |row|
            meter.aside { out.stream(held ? "#{held}," : "[") }
            held = Text.json(row).gsub(/^/, "  ")
          end
          meter.aside { out.puts(held ? [held, "]"] : "[]") }
          count
        end

        def csv_line(row, columns) = Csv.line(JsonShape.plain(row).fetch_values(*columns))
      end
    end
  end
end
