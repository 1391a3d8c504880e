# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      module Tools
        # @api private
        class ReadSession < Tool
          INDEX = { minimum: -1_000_000_000, maximum: 1_000_000_000 }.freeze
          BRIEF_BYTES = 600
          # With less room than this, a long text begins on the next page.
          LEAST_ROOM = 2000
          # Room in a row for the keys that a piece of a long text adds.
          KEYS_BYTES = 100
          SHORTENED = "Long tool text is shortened, and thinking and injected context are left out: see full."

          tool "read_session", <<~TEXT
            Read the messages of one past session: from its start, a range of indexes, or those around a search hit.
            Each row is one part of a message: text, a tool call or its result. Long tool text is shortened, and
            thinking and injected context are left out, except in the `around` message or with `full`.
          TEXT
          takes :id, :string, "A session's id, as the other tools give it", required: true
          takes :around, :integer, "Read around the message with this index", **INDEX, minimum: 0
          takes :context, :integer, "With around: the messages on each side", minimum: 0, maximum: 100, default: 5
          takes :from, :integer, "The first index to read, from 0. Negative counts from the end: -10 is the last ten.",
                **INDEX
          takes :to, :integer, "The last index to read. Negative counts from the end.", **INDEX
          takes :full, :boolean, "Give tool text whole, and thinking and injected context too", default: false
          takes_cursor

          private

          attr_reader :shield

          def answer
            session = scope.find(given[:id], page)
            reader = Sessions.read(session)
            @shield = shields.for(session)
            reading = shield.learn(session)
            page.call(reading.troubles)
            raise Refusal, "The session could not be read." if reading.unreadable?

            span = span_in(reading.messages)
            introduce(reader, reading.messages, span)
            read(reader, span)
          rescue UnsupportedFormat
            raise Refusal, "That agent's messages cannot be read."
          end

          def span_in(count)
            first, last = ends_in(count)
            span = [first, 0].max..[last, count - 1].min
            return span if count.zero? || span.cover?(given[:around] || span.begin)

            raise Refusal, "There is no such message: the session has the indexes 0 to #{count - 1}."
          end

          def ends_in(count)
            around, context = given.values_at(:around, :context)
            raise Refusal, "Use either around, or from and to." if around && (given[:from] || given[:to])
            return [around - context, around + context] if around

            [given[:from] || 0, given[:to] || -1].map { |index| index.negative? ? index + count : index }
          end

          def introduce(reader, count, span)
            session = reader.session
            page.note("The session has #{count} messages.")
            page.note("This reading is of #{span.begin} to #{span.end}.") if span.size < count
            page.note(SHORTENED) unless given[:full]
            page.note("The agent may keep only part of this conversation on this machine.") if reader.partial?
            subagents = shields.children(session).count { |child| in_scope?(child) }
            page.note("It started #{subagents} subagents: see subagents_of in list_sessions.") if subagents.positive?
            page.add?(shield.heading(session))
          end

          # The cursor is a message's index, a part's, and a character's in the redacted text.
          def start_in(span)
            cursor = given[:cursor] or return [span.begin, 0, 0]
            raise Refusal, BAD_CURSOR unless cursor.match?(/\A\d{1,10}\.\d{1,9}\.\d{1,9}\z/) && span.cover?(cursor.to_i)

            cursor.split(".").map(&:to_i)
          end

          def read(reader, span)
            first, part, character = start_in(span)
            return if span.none?

            is_done = reader.each_message.with_index.any? do |message, index|
              next if index < first

              add_message(message, index, *(index == first ? [part, character] : [0, 0]))
              page.cursor || index == span.end
            end
            page.note("The log changed while it was read, and the last messages are missing.") unless is_done
          end

          def add_message(message, index, first_part, character)
            is_whole = given[:full] || index == given[:around]
            message.parts.each_with_index.drop(first_part).each do |part, number|
              next unless is_whole || usual?(part, message.role)

              row = { index:, role: message.role, at: stamp(message.at), **marks(part) }
              stop = add_text(row, text_of(part, message.role, is_whole), number == first_part ? character : 0)
              break page.cursor = [index, number, stop].join(".") if stop
            end
          end

          def usual?(part, role)
            return part.name == "error" if part.type == :unknown

            part.type != :thinking && !part.injected? && role != :system
          end

          def marks(part)
            { type: part.type, name: shield.short(part.name), call_id: shield.short(part.call_id),
              failed: part.error? || nil, injected: part.injected? || nil }
          end

          def text_of(part, role, is_whole)
            return "" if part.type == :image
            return shield.hide(part.text.to_s, part.type) if is_whole

            text = shield.hide(part.unwrapped || part.text.to_s, part.type)
            role == :tool || %i[tool_use tool_result].include?(part.type) ? Quoting.clip(text, BRIEF_BYTES) : text
          end

          # Adds as much of +text+ from +from+ on as fits. Gives where it stopped, or nil at the end.
          def add_text(row, text, from)
            return if from.zero? && text.size < page.room && page.add?({ **row, text: })
            return from if page.room < LEAST_ROOM
            raise Refusal, BAD_CURSOR if from > text.size

            piece = Quoting.start(text[from, page.room], page.room - Quoting.line(row).bytesize - KEYS_BYTES)
            stop = from + piece.size
            page.add?({ **row, characters: "#{from} to #{stop} of #{text.size}", text: piece })
            stop if stop < text.size
          end
        end
      end
    end
  end
end
