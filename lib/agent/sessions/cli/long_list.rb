# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # The table of +list --long+.
      # @api private
      class LongList
        HEADER = %w[AGENT ID UPDATED SIZE EXPIRES PROJECT TITLE].freeze
        SIDES = %i[left left left right left left left].freeze
        # The end of an id is its random part, and {Queries#find} takes it.
        ENDING = /[[:alnum:]]{8,12}\z/
        PROJECT_WIDTH = 25
        SHORTEST_TITLE = 20
        PIPED_TITLE = 80

        def initialize(out, home, selection)
          @out = out
          @home = Text.utf8(home).chomp("/")
          @selection = selection
        end

        def lines(sessions)
          return [] if sessions.empty?

          rows = [HEADER.dup, *sessions.map { |session| cells(session) }]
          room = title_width(rows)
          rows.each { |row| row[-1] = Text.snippet(row.last, room) }
          header, *lines = Text.table(rows, SIDES).map(&:rstrip)
          [@out.paint(header, :bold), *lines]
        end

        private

        def cells(session)
          [session.agent.to_s, id(session), Text.minute(session.updated_at.getlocal), Text.size(session.bytes),
           session.expires_at&.getlocal&.strftime("%F") || "-", project(session),
           "#{"↳ " if session.parent_id}#{session.title}"]
        end

        def title_width(rows)
          return PIPED_TITLE unless @out.interactive?

          [@out.width - rows.transpose[..-2].sum { |column| column.map(&:size).max + 2 }, SHORTEST_TITLE].max
        end

        # Whole ids leave a terminal no room for titles.
        def id(session)
          ending = ending(session) if @out.interactive?
          ending && endings[ending] == 1 ? ending : Text.line(session.id)
        end

        def ending(session) = Text.utf8(session.id)[ENDING]
        def endings = @endings ||= @selection.everywhere.map { |session| ending(session) }.tally

        def project(session)
          path = Text.line(session.project_path || "-")
          return path unless @out.interactive?

          path = "~#{path.delete_prefix(@home)}" if !@home.empty? && "#{path}/".start_with?("#{@home}/")
          path.size > PROJECT_WIDTH ? "…#{path[(1 - PROJECT_WIDTH)..]}" : path
        end
      end
    end
  end
end
