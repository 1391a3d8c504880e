# frozen_string_literal: true

require_relative "../pricing"
require_relative "../session_header"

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
          option "--around N", "Only message N, in full, and those near it", newer: true
          option "--context N", "With --around, N messages on each side (10 by default)", short: "-C"
          option "--last N", "Only the last N turns"
          json_option
          pager_option
          example "latest --here --last 2", "where this repository's newest session ended"
          example "6bb4d3b4 --around 12", "near a message that search found"
          example "6bb4d3b4 --full", "by the start of its id, with everything"

          private

          def run(id = nil, *operands)
            refuse(operands)
            reader = with_meter { Sessions.read(Sessions.find(required(id), on_trouble:, **filters)) }
            known = reader.session.listing_warnings
            span = with_meter { span_in(reader) }
            shown = options[:json] ? print_messages(reader, span) : print_conversation(reader, span)
            unread = (reader.session.listing_warnings - known).map { |text| Diagnostic.new(:unreadable, text, nil) }
            account_for((unread + reader.diagnostics + shown&.diagnostics.to_a).uniq(&:text), shown&.messages)
          end

          def span_in(reader)
            raise Mistake, "use either --around or --last" if options[:around] && options[:last]
            raise Mistake, "--context goes with --around" if options[:context] && !options[:around]
            return reader.span_of_last(number(:last)) if options[:last]

            options[:around] ? span_around(reader, number(:around)) : (0..)
          end

          def span_around(reader, index)
            if reader.around(index, context: 0).empty?
              count = Text.count(reader.each_message.count, "message")
              raise Mistake, "there is no message #{index}: the session has #{count}, numbered from 0"
            end
            reader.span_around(index, number(:context) || Readers::Turns::CONTEXT)
          end

          def print_messages(reader, span)
            uid = reader.session.uid
            rows = reader.each_message_in(span).lazy.map { |index, message| { uid:, index:, **message.as_json } }
            Transcript::Outcome.new(with_meter { |meter| stream_json(rows, meter) }, [])
          end

          # +nil+ if the person left the pager before the end.
          def print_conversation(reader, span)
            header = with_meter { SessionHeader.new(out, reader, estimate(reader.session)).lines }
            transcript = Transcript.new(reader.session, full: options.key?(:full), span:, focus: number(:around),
                                                        colour: out.colour?, width: out.width, wrap: out.interactive?)
            shown = paged do
              out.puts(header)
              transcript.each_piece { |text| out.stream(text) }
            end
            shown&.tap { tell_of_part(span, shown.messages) }
          end

          def tell_of_part(span, total)
            after = span.end ? [total - span.end, 0].max : 0
            hidden = { "earlier message" => span.begin, "later message" => after }.select { |_, count| count.positive? }
            note("#{hidden.map { |noun, count| Text.count(count, noun) }.join(" and ")} not shown") if hidden.any?
          end

          # Returns the exit status.
          def account_for(diagnostics, messages)
            unreadable, others = diagnostics.partition { |diagnostic| diagnostic.kind == :unreadable }
            warnings = unreadable.map(&:text) + Text.some(others.map(&:text), WARNINGS_SHOWN)
            out.flush
            err.puts(warnings.map { |warning| "warning: #{Text.line(warning)}" })
            report_troubles || unreadable.any? || (messages&.zero? && others.any?) ? 1 : 0
          end

          # The reader has met whatever is wrong with the log, and tells of it.
          def estimate(session)
            estimate = Sessions.estimate(session, prices:, on_trouble: proc {})
            priced = ("#{Pricing.figure(estimate.cost, estimate.complete?)} #{price_basis}" if estimate.cost)
            [*priced, *unpriced(estimate)].join("; ")
          end
        end
      end
    end
  end
end
