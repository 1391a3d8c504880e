# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # Text by the room that it takes on a terminal, where a wide character counts double and a colour not at all.
      # @api private
      module Columns
        COLOUR_CODE = /\e\[[\d;]*m/

        module_function

        def width(text)
          text = text.gsub(COLOUR_CODE, "") if text.include?("\e")
          text.ascii_only? ? text.size : Native.columns(text)
        end

        def pad(text, room, side)
          space = " " * [room - width(text), 0].max
          side == :left ? text + space : space + text
        end

        # Puts an ellipsis in place of the +:end+, the +:start+ or the +:middle+.
        def clip(text, room, cut = :end)
          return text if width(text) <= room
          return "#{text[0, room - 1]}…" if cut == :end && room.positive? && text[0, room].ascii_only?

          letters = text.grapheme_clusters
          head = fitting(letters, { end: room - 1, start: 0, middle: room / 2 }.fetch(cut)).join
          tail = cut == :end ? [] : fitting(letters.reverse, room - 1 - width(head))
          "#{head}…#{tail.reverse.join}"
        end

        def fitting(letters, room) = letters.take_while { |letter| (room -= width(letter)) >= 0 }

        # Breaks a line between words, and begins each further line +hang+ columns in. A long word stays whole.
        def fold(line, room, hang)
          return [line] if width(line) <= room

          used = 0
          line.gsub(/( *)([^ ]+)/) do
            gap, word = Regexp.last_match.captures
            breaks = used > hang && used + gap.size + width(word) > room
            used = width(word) + (breaks ? hang : used + gap.size)
            breaks ? "\n#{" " * hang}#{word}" : gap + word
          end.split("\n")
        end
      end
    end
  end
end
