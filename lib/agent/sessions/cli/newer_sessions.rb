# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # The sessions that begin in a place while +follow+ is running.
      # @api private
      class NewerSessions
        SHORTEST_PAUSE = 0.3

        def initialize(filters)
          @filters = filters
          @selection = Selection.new(**filters)
          @known = listed.to_set(&:uid)
          @due = 0
        end

        # The next one that has a message, if there is one yet. Looking takes a small share of the time.
        def take
          return if Tail.clock < @due

          began = Tail.clock
          found = listed.reject { |session| @known.include?(session.uid) }.reverse.find { |session| due?(session) }
          @due = Tail.clock + [(Tail.clock - began) * Tail::REST / 2, SHORTEST_PAUSE].max
          found&.tap { @known << found.uid }
        end

        private

        def listed = Selection.new(**@filters.slice(:agent, :homes, :env)).to_a

        # An agent makes the file before it says where the session is.
        def due?(session)
          return false unless Sessions.registry[session.agent].reader_class && Sessions.read(session).each_message.any?
          return true if session.parent_id.nil? && @selection.admits?(session)

          @known << session.uid if session.project_path
          false
        end
      end
    end
  end
end
