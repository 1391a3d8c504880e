# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # Rows in columns. On a terminal they are made to fit: first by the short forms of cells, then by leaving out the
      # columns that can be spared, then by cutting text. A pipe gets everything.
      # @api private
      class Table
        # +cut+ is where its text may be cut, down to +least+ columns. Of those with +spare+, the lowest goes first.
        Column = Data.define(:header, :side, :cut, :least, :spare, :style)
        GAP = 2
        NARROWEST = 6

        def self.column(header = nil, side = :left, cut: nil, least: 12, spare: nil, style: nil)
          Column.new(header:, side:, cut:, least:, spare:, style:)
        end

        # A cell for a count, with its short form.
        def self.count(number) = [Text.number(number), Text.short_number(number)]

        # A cell is a String, or a pair of that and its short form. With +total+, the last row is one.
        def initialize(out, columns, rows, total: false)
          @out = out
          @columns = columns
          @total = total
          @rows = header? ? [columns.map { |column| column.header.to_s }, *rows] : rows
          @shown = columns.each_index.to_a
          use(:first)
          fit if out.interactive?
        end

        # The headers of the columns that there is no room for.
        def left_out = @columns.reject.with_index { |_, place| @shown.include?(place) }.filter_map(&:header)

        # Whether no text had to be cut below its least.
        def roomy? = !@out.interactive? || !too_wide?(narrowed(1))

        def lines
          lines = @out.interactive? ? @cells.map { |row| line(row) } : Text.table(@cells, @columns.map(&:side))
          bold = [(0 if header?), (lines.size - 1 if @total)]
          lines.map.with_index { |text, place| bold.include?(place) ? @out.paint(text.rstrip, :bold) : text.rstrip }
        end

        private

        def header? = @columns.any?(&:header)

        def use(form)
          @cells = @rows.map { |row| row.map { |cell| cell.is_a?(Array) ? cell.public_send(form) : cell } }
          return unless @out.interactive?

          @natural = @columns.each_index.map { |place| @cells.map { |row| Columns.width(row[place]) }.max.to_i }
        end

        def fit
          use(:last) if too_wide?(narrowed(2))
          spare = @shown.select { |place| @columns[place].spare }.sort_by { |place| @columns[place].spare }
          spare.each { |place| @shown.delete(place) if too_wide?(narrowed(1)) }
          @widths = @natural.map { |width| [width, @out.width].min }
          while too_wide?(@widths) && (place = loosest)
            @widths[place] -= 1
          end
        end

        # The widths if each text is cut to so many times its least.
        def narrowed(times)
          @columns.zip(@natural).map { |column, width| column.cut ? [width, column.least * times].min : width }
        end

        def too_wide?(widths) = widths.values_at(*@shown).sum + (GAP * (@shown.size - 1)) > @out.width

        def loosest
          cuttable = @shown.select { |place| @columns[place].cut && @widths[place] > NARROWEST }
          cuttable.max_by { |place| @widths[place].fdiv(@columns[place].least) }
        end

        def line(row)
          is_header = header? && row.equal?(@cells.first)
          @shown.map do |place|
            column = @columns[place]
            text = column.cut ? Columns.clip(row[place], @widths[place], column.cut) : row[place]
            Columns.pad(is_header ? text : @out.paint(text, *column.style), @widths[place], column.side)
          end.join(" " * GAP)
        end
      end
    end
  end
end
