# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      # The shields of one call. A session shares one with its parent and its subagents, since they pass secrets on.
      # @api private
      class Shields
        def initialize(scope)
          @filters = scope.filters.merge(here: false)
          @by_root = {}
          @listed = Hash.new { |all, agent| all[agent] = Sessions.list(agent:, **@filters).to_h { [_1.id, _1] } }
        end

        def for(session)
          root = root_of(session)
          shield = @by_root[[root.uid, root.path]] ||= Shield.new
          [root, session].each { |member| learn_family(shield, member) }
          shield
        end

        # The subagents that +session+ itself started.
        def children(session)
          Sessions.read(session).subagents.map(&:session)
        rescue UnsupportedFormat
          []
        end

        private

        def learn_family(shield, session)
          return if shield.knows?(session)

          is_readable = shield.learn(session).troubles.unreadable.zero?
          children(session).each { |child| learn_family(shield, child) }
        rescue StandardError
          # A third-party reader that raises has been counted as unreadable, and must not cost the other sessions.
          raise unless is_readable == false
        end

        # A damaged store can make a session its own ancestor.
        def root_of(session)
          seen = Set.new
          while seen.add?(session.uid) && (parent = parent_of(session))
            session = parent
          end
          session
        end

        def parent_of(session)
          id = session.parent_id or return
          @listed[session.agent].fetch(id) { @listed[session.agent][id] = unlisted(session.agent, id) }
        end

        def unlisted(agent, id)
          Sessions.find("#{agent}:#{id}", agent:, on_trouble: proc {}, **@filters)
        rescue SessionNotFound, AmbiguousSession
          nil
        end
      end
    end
  end
end
