# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      # Writes log text as JSON on one line, so that it can neither start a line nor close the block that it is in.
      # @api private
      module Quoting
        TAG = "quoted-logs"
        # What some readers take for a line's end, and characters that hide or reorder text.
        HIDDEN = /[\u0085\u2028\u2029\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\u{e0000}-\u{e007f}]/
        UNSAFE = /<(?=\W{0,3}#{TAG})|#{HIDDEN}/i

        module_function

        def line(value)
          JSON.generate(value).gsub(UNSAFE) do |character|
            character.encode(Encoding::UTF_16BE).unpack("n*").map { |unit| format("\\u%04x", unit) }.join
          end
        end

        # The longest start of +text+ that takes no more than +bytes+ when it is written.
        def start(text, bytes)
          head = text[0, bytes]
          return head if line(head).bytesize <= bytes

          too_many = (1..head.size).bsearch { |count| line(head[0, count]).bytesize > bytes }
          head[0, too_many.to_i.pred.clamp(0..)]
        end

        # Only ever applied after redaction.
        def clip(text, bytes)
          head = start(text, bytes)
          head.size == text.size ? text : "#{head}…[#{text.size - head.size} more characters]"
        end
      end
    end
  end
end
