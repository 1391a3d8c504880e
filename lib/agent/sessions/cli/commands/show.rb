# frozen_string_literal: true

require "shellwords"
require_relative "../pricing"

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Show < Command
          command "show ID", "print a conversation", operand_values: %w[latest]
          include Filters
          include Pricing
          option "--full", "Add thinking, tool output and injected context"
          example "latest", "the newest session"
          example "latest --here", "the newest in this repository"
          example "6bb4d3b4 --full", "by the start of its id, with everything"

          SUBAGENTS_SHOWN = 5

          private

          def run(id = nil, *operands)
            refuse(operands)
            reader = with_meter { Sessions.read(Sessions.find(required(id), on_trouble:, **filters)) }
            known = reader.session.listing_warnings
            out.puts(with_meter { header(reader) })
            shown = print_conversation(reader.session)
            unread = (reader.session.listing_warnings - known).map { |text| Diagnostic.new(:unreadable, text, nil) }
            account_for((unread + reader.diagnostics + shown.diagnostics).uniq(&:text), shown.messages)
          end

          def print_conversation(session)
            transcript = Transcript.new(session, full: options.key?(:full), colour: out.colour?, width: out.width)
            transcript.each_piece { |text| out.stream(text) }.tap { out.flush }
          end

          # Returns the exit status.
          def account_for(diagnostics, messages)
            unreadable, others = diagnostics.partition { |diagnostic| diagnostic.kind == :unreadable }
            warnings = unreadable.map(&:text) + Text.some(others.map(&:text), WARNINGS_SHOWN)
            err.puts(warnings.map { |warning| "warning: #{Text.line(warning)}" })
            report_troubles || unreadable.any? || (messages.zero? && others.any?) ? 1 : 0
          end

          def header(reader)
            rows = details(reader).reject { |_, value| value.to_s.empty? }
            [out.paint(Text.snippet(reader.session.title || "(untitled)", out.width), :bold),
             *rows.map { |name, value| "#{out.paint(name.ljust(10), :dim)} #{Text.line(value)}" }]
          end

          def details(reader)
            session = reader.session
            subagents = Text.some(reader.subagents.map { |child| child.session.id }, SUBAGENTS_SHOWN)
            { "Session" => session.uid, "Parent" => session.parent_id, "Project" => session.project_path,
              "Time" => times(reader), "Models" => reader.models.join(", "), "Tokens" => tokens(reader.usage),
              "Estimate" => estimate(session), "Subagents" => subagents.join(", "), "Resume" => resume(reader) }
          end

          # A file's times may be only those of a copy, so the messages are asked first.
          def times(reader)
            span = reader.time_span
            span = [reader.session.started_at, reader.session.updated_at].compact if span.empty?
            span.map { |time| Text.minute(time.getlocal) }.uniq.join(" to ")
          end

          def tokens(usage)
            return "not recorded" unless usage

            counts = usage.to_h.slice(*Text::BUCKETS.keys).compact
            labelled = counts.map { |bucket, count| "#{Text.number(count)} #{Text::BUCKETS[bucket]}" }
            [*labelled, *(Text.dollars(usage.cost) if usage.cost&.positive?)].join(", ")
          end

          # The reader has met whatever is wrong with the log, and tells of it.
          def estimate(session)
            estimate = Sessions.estimate(session, prices:, on_trouble: proc {})
            priced = ("#{Pricing.figure(estimate.cost, estimate.complete?)} #{price_basis}" if estimate.cost)
            [*priced, *unpriced(estimate)].join("; ")
          end

          def resume(reader)
            words = reader.resume_command or return
            commands = [(["cd", reader.session.project_path] if reader.session.project_path), words].compact
            commands.map { |command| command.map { |word| Text.utf8(word).delete("\0") }.shelljoin }.join(" && ")
          end
        end
      end
    end
  end
end
