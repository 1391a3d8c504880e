# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      # Redacts text as +export+ does, knowing the secrets that some sessions give away. Text is cut only after that.
      # @api private
      class Shield
        PLACEHOLDER = /\[REDACTED:[a-z0-9-]+\]/
        NUMBER = /(\[REDACTED:[a-z0-9-]+):\d+\]/

        # What was read of a session. Only the first +messages+ are safe to show, since a live log may have grown.
        Reading = Data.define(:messages, :troubles) do
          def unreadable? = messages.zero? && troubles.unreadable.positive?
        end

        def initialize
          @native = Native::Shield.new
          @readings = {}
        end

        # Reads +session+ unless it has already.
        def learn(session)
          @readings[[session.uid, session.path]] ||= begin
            messages, met = @native.learn(Bridge.new(:messages, :title).pair_for(session))
            Reading.new(messages, Troubles.new(**met))
          end
        end

        def knows?(session) = @readings.key?([session.uid, session.path])

        # Placeholders lose their numbers, which would tell of secrets in text that a search looked at and did not give.
        def hide(text, type = :text) = text && @native.hide(text.to_s, type).gsub(NUMBER, '\1]')

        def short(text, bytes = 300) = text && Quoting.clip(hide(text), bytes)

        # What every row says of its session. A title is safe only if the session could be read for its secrets.
        def heading(session)
          return { id: short(session.uid), unreadable: true } if learn(session).unreadable?

          parent = "#{session.agent}:#{session.parent_id}" if session.parent_id
          { id: short(session.uid), title: short(session.title, 160), project: short(session.project_path),
            branch: short(session.branch), subagent_of: short(parent) }
        end
      end
    end
  end
end
