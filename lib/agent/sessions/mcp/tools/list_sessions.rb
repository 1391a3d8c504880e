# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      module Tools
        # @api private
        class ListSessions < Tool
          tool "list_sessions", <<~TEXT
            List past sessions of coding agents, the most recently changed first, with each one's id, title, branch and
            number of messages. The first may be the conversation that you are in. To find a topic, use search_sessions.
          TEXT
          takes :subagents_of, :string, "A session's id: list the subagents that it started, in place of sessions"
          takes_filters
          takes_pages 20

          private

          def answer
            selection = Sessions.list(subagents: false, **filters)
            sessions = given[:subagents_of] ? subagents(selection) : selection.to_a
            page.note("#{given[:subagents_of] ? "Subagents" : "Sessions"} of #{scope}, newest first: #{sessions.size}.")
            fill(sessions) { |session| row(session) }
            page.call(selection.troubles_with) unless given[:subagents_of]
          end

          def subagents(selection)
            children = shields.children(scope.find(given[:subagents_of], page))
            children.select { |child| in_scope?(child) && selection.agents.include?(child.agent) }
                    .select { |child| selection.period.cover?(child.updated_at) }.sort_by(&:updated_at).reverse
          end

          def row(session)
            shield = shields.for(session)
            reading = shield.learn(session)
            page.call(reading.troubles)
            { **shield.heading(session), messages: (reading.messages unless reading.unreadable?),
                                         started_at: stamp(session.started_at), updated_at: stamp(session.updated_at) }
          end
        end
      end
    end
  end
end
