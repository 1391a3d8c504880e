# frozen_string_literal: true

require "shellwords"

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Show < Command
          command "show ID", "print a conversation", operand_values: %w[latest]
          include Filters
          option "--full", "Add thinking, tool output and injected context"
          example "latest", "the newest session"
          example "latest --here", "the newest in this repository"
          example "6bb4d3b4 --full", "by the start of its id, with everything"

          BUCKETS = { input: "input", output: "output", reasoning: "reasoning", cache_read: "cache read",
                      cache_creation: "cache write" }.freeze
          SUBAGENTS_SHOWN = 5

          private

          def run(id = nil, *operands)
            refuse(operands)
            reader = nil
            out.puts(with_meter { header(reader = Sessions.read(Sessions.find(required(id), **filters))) })
            transcript = Transcript.new(out, full: options.fetch(:full, false))
            count = reader.each_message.count { |message| transcript << message }
            transcript.flush
            report_warnings(reader.warnings, count)
          end

          def header(reader)
            session = reader.session
            rows = { "Session" => session.uid, "Parent" => session.parent_id, "Project" => session.project_path,
                     "Time" => times(reader), "Models" => reader.models.join(", "), "Tokens" => tokens(reader.usage),
                     "Subagents" => subagents(reader), "Resume" => resume(reader) }.reject { |_, value| value.to_s.empty? }
            [out.paint(Text.snippet(session.title || "(untitled)", out.width), :bold),
             *rows.map { |name, value| "#{out.paint(name.ljust(10), :dim)} #{Text.line(value)}" }]
          end

          # A file's own times are those of its last copy or restore.
          def times(reader)
            start = reader.each_message.first(5).find(&:at)&.at || reader.session.started_at
            [start, reader.session.updated_at].compact.map { |time| Text.minute(time.getlocal) }.uniq.join(" to ")
          end

          def tokens(usage)
            return "not recorded" unless usage

            counts = BUCKETS.filter_map do |name, label|
              usage.public_send(name)&.then do
                "#{Text.number(_1)} #{label}"
              end
            end
            [*counts, *(format("$%.2f", usage.cost) if usage.cost&.positive?)].join(", ")
          end

          def subagents(reader)
            ids = reader.subagents.map { |child| child.session.id }
            [*ids.first(SUBAGENTS_SHOWN),
             *("and #{ids.size - SUBAGENTS_SHOWN} more" if ids.size > SUBAGENTS_SHOWN)].join(", ")
          end

          def resume(reader)
            words = reader.resume_command or return
            commands = [(["cd", reader.session.project_path] if reader.session.project_path), words].compact
            commands.map { |command| command.map { |word| Text.utf8(word).delete("\0") }.shelljoin }.join(" && ")
          end

          def report_warnings(warnings, messages)
            out.flush
            err.puts(warnings.first(WARNINGS_SHOWN).map { |warning| "warning: #{Text.line(warning)}" })
            if warnings.size > WARNINGS_SHOWN
              err.puts("and #{Text.count(warnings.size - WARNINGS_SHOWN,
                                         "more warning")}")
            end
            messages.zero? && warnings.any? ? 1 : 0
          end
        end
      end
    end
  end
end
