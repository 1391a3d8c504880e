# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # What +show+ says of a session before its messages.
      # @api private
      class SessionHeader
        SUBAGENTS_SHOWN = 5
        NAME_WIDTH = 10

        def initialize(out, reader, estimate)
          @out = out
          @reader = reader
          @session = reader.session
          @estimate = estimate
        end

        def lines
          rows = details.reject { |_, value| value.to_s.empty? }
          [@out.paint(Text.snippet(@session.title || "(untitled)", @out.width), :bold),
           *rows.flat_map { |name, value| row(name, Text.line(value)) }]
        end

        private

        def row(name, value)
          first, *rest = @out.interactive? ? fitted(name, value) : [value]
          ["#{@out.paint(name.ljust(NAME_WIDTH), :dim)} #{first}", *rest.map { |more| "#{" " * NAME_WIDTH} #{more}" }]
        end

        # What a person may copy still works: a shell reads on after +&&+, and an id may lack its middle.
        def fitted(name, value)
          room = @out.width - NAME_WIDTH - 1
          return [value] if Columns.width(value) <= room
          return value.split(/(?<= &&) /) if name == "Resume"

          Columns.fold(value, room, 0).map { |line| Columns.clip(line, room, :middle) }
        end

        def details
          subagents = Text.some(@reader.subagents.map { |child| child.session.id }, SUBAGENTS_SHOWN)
          { "Session" => @session.uid, "Parent" => @session.parent_id, "Project" => @out.path(@session.project_path),
            "Time" => times, "Models" => @reader.models.join(", "), "Tokens" => tokens(@reader.usage),
            "Estimate" => @estimate, "Subagents" => subagents.join(", "), "Resume" => Resumption.of(@session) }
        end

        # A file's times may be only those of a copy, so the messages are asked first.
        def times
          span = @reader.time_span
          span = [@session.started_at, @session.updated_at].compact if span.empty?
          span.map { |time| Text.minute(time.getlocal) }.uniq.join(" to ")
        end

        def tokens(usage)
          return "not recorded" unless usage

          counts = usage.to_h.slice(*Text::BUCKETS.keys).compact
          labelled = counts.map { |bucket, count| "#{Text.number(count)} #{Text::BUCKETS[bucket]}" }
          [*labelled, *(Text.dollars(usage.cost) if usage.cost&.positive?)].join(", ")
        end
      end
    end
  end
end
