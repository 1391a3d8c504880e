# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # How +search+ prints what it found.
      # @api private
      class MatchLines
        TITLE_WIDTH = 50
        SPEAKERS = { prompts: "prompt", replies: "reply" }.freeze
        LABEL_WIDTH = 18

        # With +context+, a piped line begins as grep's does: its index, and +:+ for a match or +-+ for a neighbour.
        def initialize(out, context:)
          @out = out
          @context = context
        end

        def heading(session, time)
          return piped_heading(session) unless @out.interactive?

          uid = @out.fitted(Text.line(session.uid), 12, :middle)
          date = time.getlocal.strftime("%F")
          [title(session), "#{@out.paint(uid, :magenta)}  #{@out.paint(date, :dim)}"]
        end

        # The matches of one session with their neighbours, each message once.
        def with_neighbours(matches)
          hits = matches.to_h { |match| [match.index, match] }
          printed = Set.new
          matches.flat_map do |match|
            group = [*match.before, match, *match.after]
            is_apart = printed.any? && group.none? { |one| printed.include?(one.index) }
            news = group.select { |one| printed.add?(one.index) }
            lines = news.map { |one| line(hits[one.index] || one, hit: hits.key?(one.index)) }
            is_apart ? [@out.paint("  --", :dim), *lines] : lines
          end
        end

        def line(match, hit: true)
          text = excerpt(match)
          "  #{@out.paint(label(match, hit), :dim)}  #{hit ? text : @out.paint(text, :dim)}"
        end

        private

        def piped_heading(session)
          details = [Text.line(session.project_path), Text.snippet(session.title, TITLE_WIDTH)].reject(&:empty?)
          [[Text.line(session.uid), *details].join("  ")]
        end

        def title(session)
          project = Columns.clip(@out.path(session.project_path), @out.width / 3, :start)
          title = Text.snippet("#{"↳ " if session.parent_id}#{session.title || "(untitled)"}",
                               @out.width - Columns.width(project) - 2)
          "#{@out.paint(title, :bold)}  #{@out.paint(project, :dim)}".rstrip
        end

        def label(match, hit)
          return "##{match.index}".ljust(6) + SPEAKERS.fetch(match.place, &:to_s).ljust(8) if @out.interactive?

          name = Sessions::Search::DEFAULT_PLACES.include?(match.place) ? match.role : match.place
          time = match.at ? minute(match.at) : ""
          "#{"#{match.index}#{hit ? ":" : "-"}".ljust(6) if @context}#{time.ljust(16)}  #{name.to_s.ljust(9)}"
        end

        # Finding the local zone's offset is slow, and matches come in runs.
        def minute(time)
          @minute = [time.to_i / 60, Text.minute(time.getlocal)] unless @minute&.first == time.to_i / 60
          @minute.last
        end

        def excerpt(match)
          return Text.line(match.excerpt) unless @out.interactive?

          pieces = [0...match.highlight.begin, match.highlight, (match.highlight.end..)]
          pieces = pieces.map { |range| Text.line(match.excerpt[range]) }
          before, found, after = fitted(*pieces)
          "#{before}#{@out.paint(found, :bold, :red)}#{after}"
        end

        # The match stays in view, with more room for what follows it.
        def fitted(before, found, after)
          room = [@out.width - LABEL_WIDTH, 20].max
          found = Columns.clip(found, room - 2)
          room -= Columns.width(found)
          before = Columns.clip(before, [room - Columns.width(after), room / 3, 1].max, :start)
          [before, found, Columns.clip(after, room - Columns.width(before))]
        end
      end
    end
  end
end
