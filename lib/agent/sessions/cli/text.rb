# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # Formatting. Whatever came from a log or a file name goes through {line} or {block} before it is printed.
      # @api private
      module Text
        SIZE_UNITS = %w[KB MB GB TB].freeze
        COUNT_UNITS = %w[K M B T].freeze
        # The buckets of a {Usage}, in the order in which they are shown.
        BUCKETS = { input: "input", output: "output", reasoning: "reasoning", cache_read: "cache read",
                    cache_creation: "cache write" }.freeze
        # JSON allows these as they are, but a terminal obeys them. Its generator has escaped the other control codes.
        UNSAFE_IN_JSON = /[\u007F-\u009F\u061C\u200E\u200F\u2028-\u202E\u2066-\u2069]/

        module_function

        def utf8(value) = JsonShape.utf8(value.to_s)

        # One line that cannot move the cursor.
        def line(value) = Native.escaped_line(utf8(value))

        # The same for text whose line breaks and tabs are wanted.
        def block(value) = Native.escaped_block(utf8(value))

        # The start of some prose, on one line.
        def snippet(value, width)
          start = utf8(value)[0, width * 8]
          Columns.clip(line(start.tr("\t\n\v\f\r\0", " ").squeeze(" ").strip), width)
        end

        # Both ends of a name.
        def shorten(value, width)
          text = line(value)
          kept = (width - 1) / 2
          text.size > width ? "#{text[0, kept]}…#{text[-kept..]}" : text
        end

        def size(bytes)
          return "?" if bytes.nil?
          return "#{bytes} B" if bytes < 1024

          power = [(bytes.bit_length - 1) / 10, SIZE_UNITS.size].min
          format("%<amount>.1f %<unit>s", amount: bytes.fdiv(1024**power), unit: SIZE_UNITS[power - 1])
        end

        def number(count) = count.nil? ? "-" : count.to_s.reverse.scan(/\d{1,3}-?/).join(",").reverse

        # Such as 143.6M.
        def short_number(count)
          return number(count) if count.nil? || count < 10_000

          power = COUNT_UNITS.each_index.find { |place| count < 999_950 * (1000**place) }
          power ? "#{count.fdiv(1000**(power + 1)).round(1)}#{COUNT_UNITS[power]}" : ">999T"
        end

        def count(number, noun) = "#{number(number)} #{noun}#{"s" unless number == 1}"

        def dollars(cost) = cost ? format("$%.2f", cost) : "-"

        # A length of time that need not be exact.
        def span(seconds)
          hours, minutes = (seconds.clamp(0..) / 60).floor.divmod(60)
          return "#{number(hours / 24)}d #{hours % 24}h" if hours >= 24

          hours.zero? ? "#{minutes}m" : "#{hours}h #{minutes}m"
        end

        def minute(time) = time.strftime("%Y-%m-%d %H:%M")

        def duration(seconds)
          return format("%.1fs", seconds) if seconds < 59.95

          minutes, rest = seconds.round.divmod(60)
          minutes < 60 ? "#{minutes}m #{rest}s" : "#{number(minutes / 60)}h #{minutes % 60}m"
        end

        # The first few items, and how many more there are.
        def some(items, most)
          items.size > most ? [*items.first(most), "and #{number(items.size - most)} more"] : items
        end

        # A last column that is aligned left is not padded.
        def table(rows, alignments)
          widths = rows.transpose.map { |cells| cells.map(&:size).max }
          widths[-1] = nil if rows.any? && alignments.last == :left
          fields = widths.zip(alignments).map { |width, side| "%#{"-" if side == :left}#{width&.nonzero?}s" }
          template = fields.join("  ")
          rows.map { |cells| template % cells }
        end

        def json(value) = safe_json(JSON.pretty_generate(JsonShape.plain(value)))

        # For a value that is made of only what JSON has.
        def json_line(plain) = safe_json(JSON.generate(plain))

        def safe_json(json) = json.gsub(UNSAFE_IN_JSON) { |code| format("\\u%04x", code.ord) }
      end
    end
  end
end
