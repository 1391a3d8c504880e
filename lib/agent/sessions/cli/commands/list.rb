# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class List < Command
          command "list", "sessions, newest first (--agent, --project, --here, --since, --until, --long)"
          include Filters
          option "--limit N", "Only the newest N"
          option "--long", "Add title, project and expiry, with ids that can be pasted"
          json_option
          example "--here --long", "this repository's sessions, with titles"
          example "--agent codex --since 2w", "Codex sessions of the last two weeks"

          FIELDS = %i[agent id uid path started_at updated_at bytes format fidelity].freeze
          LONG_FIELDS = %i[title project_path parent_id expires_at].freeze

          private

          def run(*operands)
            refuse(operands)
            selection = Sessions.list(**filters)
            lines = with_meter { render(selection) }
            report_problems(selection.problems).tap do
              out.puts(lines)
              report_unresolved(selection) if options[:project]
            end
          end

          def render(selection)
            sessions = limit ? selection.first(limit) : selection.to_a
            return Text.json(sessions.map { |session| fields(session) }) if options[:json]
            return LongList.new(out, HomeResolver.home_set_in(env), selection).lines(sessions) if options[:long]

            Text.table(sessions.map { |session| cells(session) }, %i[left left left right])
          end

          def fields(session)
            names = options[:long] ? FIELDS + LONG_FIELDS : FIELDS
            names.to_h { |name| [name, session.public_send(name)] }
          end

          def cells(session)
            [session.agent.to_s, Text.shorten(session.id, ID_COLUMN_MAX), Text.minute(session.updated_at),
             Text.size(session.bytes)]
          end

          def report_unresolved(selection)
            skipped = selection.problems.select(&:failed).map(&:agent)
            count = selection.everywhere.count { |session| !skipped.include?(session.agent) && !session.project_path }
            err.puts("#{count} sessions with unresolved project") if count.positive?
          end
        end
      end
    end
  end
end
