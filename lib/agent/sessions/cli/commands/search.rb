# frozen_string_literal: true

require_relative "../match_lines"

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Search < Command
          PLACES = [*Sessions::Search::PLACES, :all].freeze

          command "search TERM...", "find text in prompts and replies"
          include Filters
          option "--regex", "Each TERM is a regular expression"
          option "--ignore-case", "Even if a TERM has a capital", short: "-i", newer: true
          option "--in PLACES", "Also look in: thinking, tools, context, or all", values: PLACES
          option "--context N", "Add the N messages before and after each match", short: "-C"
          option "--sessions", "Only name the sessions", short: "-l", newer: true
          option "--limit N", "Stop after N matching messages, or sessions with -l"
          row_options
          example "'rate limit'", "any case, since the phrase has no capital"
          example "zip manifest -C 1", "sessions with both words, and what is around them"
          example "ECONNRESET --in tools --here", "also in tool calls and output, in this repository"
          example "--regex 'v\\d+\\.\\d+' --since 1w", "a regular expression"

          COLUMNS = %w[uid agent path project_path at role excerpt index place].freeze
          SESSION_COLUMNS = %w[uid agent path project_path updated_at title].freeze
          PLACE = Regexp.union(PLACES.map(&:to_s))
          # These letters were short for other options, and still are before a value of theirs.
          FORMERLY = { "-l" => ["--limit", /\A\d+\z/], "-i" => ["--in", /\A#{PLACE}(, *#{PLACE})*\z/] }.freeze

          private

          def error_status = 2

          def read(words)
            pairs = words.zip(words.drop(1))
            former = pairs.flat_map { |word, following| as_formerly(word.b, following.to_s.b) || [word] }
            arguments = super(former)
            arguments.operands.one? ? arguments : super
          end

          def as_formerly(word, following)
            long, value = FORMERLY[word[0, 2]]
            attached = word[2..].to_s.delete_prefix("=")
            [long, *(attached unless attached.empty?)] if value&.match?(attached.empty? ? following : attached)
          end

          def run(first = nil, *others)
            terms = [required(first), *others]
            is_flat = options[:csv] || options[:sessions]
            raise Mistake, "-C does not go with --csv or -l" if options[:context] && is_flat

            count = with_meter { |meter| options[:sessions] ? list_sessions(terms, meter) : list_matches(terms, meter) }
            incomplete = report_troubles
            report_nothing("no match#{advice}") if count.zero? && limit != 0
            note("read on: agent-sessions show ID --around NUMBER") if @current && out.interactive?
            incomplete ? error_status : [1 - count, 0].max
          end

          def settings(meter)
            { regex: options.key?(:regex), ignore_case: options[:ignore_case], in: list(:in) || [],
              context: number(:context) || 0, limit:, indexed: rows_wanted? || out.interactive?, details:, on_trouble:,
              progress: meter.progress, **filters }
          end

          def details
            return %i[project_path] if rows_wanted? && !options[:sessions]

            options[:sessions] && !rows_wanted? && !out.interactive? ? [] : %i[title project_path parent_id]
          end

          def advice
            return if list(:in)&.include?("all")

            where = " in prompts and replies" unless options[:in]
            "#{where}; --in all also searches thinking, tools and injected context"
          end

          def view = @view ||= MatchLines.new(out, context: options.key?(:context))

          def list_sessions(terms, meter)
            sessions = Sessions.search_sessions(terms, **settings(meter))
            return stream_rows(sessions.map { _1.as_json(long: true) }, SESSION_COLUMNS, meter) if rows_wanted?

            sessions.count do |session|
              lines = out.interactive? ? view.heading(session, session.updated_at) : Text.line(session.uid)
              meter.aside { out.stream(lines) } || true
            end
          end

          def list_matches(terms, meter)
            matches = Sessions.search(terms, **settings(meter))
            return stream_rows(matches, COLUMNS, meter) if rows_wanted?
            return matches.count { |match| print_under(match, view.line(match), meter) } unless options[:context]

            groups = matches.chunk_while { |one, other| same_session?(one, other) }
            groups.sum { |group| print_under(group.first, view.with_neighbours(group), meter) && group.size }
          end

          def same_session?(one, other)
            one.session.equal?(other.session) || (one.uid == other.uid && one.session.path == other.session.path)
          end

          # Under the heading of the match's session.
          def print_under(match, lines, meter)
            is_new = @current.nil? || !same_session?(@current, match)
            heading = [*("" if @current), *view.heading(match.session, match.at || match.session.updated_at)] if is_new
            meter.aside { heading ? out.stream(heading, lines) : out.stream(lines) }
            @current = match
          end
        end
      end
    end
  end
end
