# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # The table of +list --long+, which a terminal always gets.
      # @api private
      class LongList
        COLUMNS = [Table.column("AGENT"), Table.column("ID", cut: :middle), Table.column("UPDATED"),
                   Table.column("SIZE", :right, spare: 1), Table.column("EXPIRES", spare: 2),
                   Table.column("PROJECT", cut: :start, least: 14), Table.column("TITLE", cut: :end, least: 30)].freeze
        # The end of an id is its random part, and {Queries#find} takes it.
        ENDINGS = [/[[:alnum:]]{8}\z/, /[[:alnum:]]{12}\z/].freeze
        PIPED_TITLE = 80

        def initialize(out, selection, now)
          @out = out
          @selection = selection
          @now = now
          @endings = {}
        end

        def lines(sessions) = sessions.empty? ? [] : Table.new(@out, COLUMNS, sessions.map { cells(_1) }).lines

        private

        def cells(session)
          title = "#{"↳ " if session.parent_id}#{session.title}"
          [session.agent.to_s, id(session), updated(session.updated_at), Text.size(session.bytes),
           session.expires_at&.getlocal&.strftime("%F") || "-", @out.path(session.project_path || "-"),
           Text.snippet(title, @out.interactive? ? @out.width : PIPED_TITLE)]
        end

        def updated(time)
          minute = Text.minute(time.getlocal)
          age = @now - time
          return [minute, minute[0, 10]] unless age.between?(0, 7 * 86_400)

          [minute, age < 60 ? "just now" : "#{Text.span(age).split.first} ago"]
        end

        # Whole ids leave a terminal no room for titles.
        def id(session)
          whole = Text.line(session.id)
          pattern = ENDINGS.find { |ending| whole[ending] && endings(ending)[whole[ending]] == 1 } if @out.interactive?
          pattern ? whole[pattern] : whole
        end

        def endings(pattern) = @endings[pattern] ||= @selection.everywhere.map { Text.line(_1.id)[pattern] }.tally
      end
    end
  end
end
