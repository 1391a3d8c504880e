# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Search < Command
          command "search PATTERN", "find text in prompts and replies"
          include Filters
          option "--regex", "PATTERN is a regular expression"
          option "--in PLACES", "Also look in: thinking, tools, context, or all",
                 values: [*Sessions::Search::PLACES, :all]
          option "--limit N", "Stop after N matching messages"
          json_option
          example "'rate limit'", "any case, since the pattern has no capital"
          example "ECONNRESET --in tools --here", "also in tool calls and output, in this repository"
          example "--regex 'v\\d+\\.\\d+' --since 1w", "a regular expression"

          TITLE_WIDTH = 50

          private

          def error_status = 2

          def run(pattern = nil, *operands)
            refuse(operands)
            count = with_meter do |meter|
              matches = Sessions.search(required(pattern), **settings, **filters, progress: meter.progress)
              options[:json] ? stream_json(matches.map { |match| row(match) }, meter) : print_groups(matches, meter)
            end
            incomplete = report_troubles
            err.puts("no match#{advice}") if count.zero? && limit != 0
            incomplete ? error_status : [1 - count, 0].max
          end

          def settings
            { regex: options.fetch(:regex, false), in: options[:in].to_s.scrub.split(",").map(&:strip), limit:,
              on_trouble: }
          end

          def advice
            return if settings[:in].include?("all")

            where = " in prompts and replies" unless options[:in]
            "#{where}; --in all also searches thinking, tools and injected context"
          end

          def row(match)
            session = match.session
            { uid: session.uid, agent: session.agent, path: session.path, project_path: session.project_path,
              **match.to_h.slice(:at, :role, :excerpt) }
          end

          def print_groups(matches, meter)
            current = nil
            matches.count do |match|
              previous = current
              current = [match.uid, match.session.path]
              opening = current == previous ? [] : [*("" if previous), heading(match.session)]
              meter.aside { out.stream(opening, line(match)) }
              true
            end
          end

          def heading(session)
            details = [Text.line(session.project_path), Text.snippet(session.title, TITLE_WIDTH)].reject(&:empty?)
            "#{out.paint(Text.line(session.uid), :bold, :magenta)}  #{out.paint(details.join("  "), :dim)}".rstrip
          end

          def line(match)
            label = Sessions::Search::DEFAULT_PLACES.include?(match.place) ? match.role : match.place
            time = match.at ? Text.minute(match.at.getlocal) : ""
            "  #{out.paint("#{time.ljust(16)}  #{label.to_s.ljust(9)}", :dim)}  #{excerpt(match)}"
          end

          def excerpt(match)
            pieces = [0...match.highlight.begin, match.highlight, (match.highlight.end..)]
            before, found, after = pieces.map { |range| Text.line(match.excerpt[range]) }
            "#{before}#{out.paint(found, :bold, :red)}#{after}"
          end
        end
      end
    end
  end
end
