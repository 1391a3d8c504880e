# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # Writes CSV in which no text can run as a spreadsheet's formula.
      # @api private
      module Csv
        # Where a cell may begin, which in some locales is after any semicolon, and a formula would.
        FORMULA = /(\A|;)(?=[[:space:]"]*[-=+@－＝＋＠])/

        module_function

        def line(values) = values.map { |value| cell(value) }.join(",")

        def cell(value)
          value = value.join(", ") if value.is_a?(Array)
          return value.to_s unless value.is_a?(String)

          text = Text.line(value).gsub(FORMULA, "\\1'")
          text.match?(/[",;]/) ? %("#{text.gsub('"', '""')}") : text
        end
      end
    end
  end
end
