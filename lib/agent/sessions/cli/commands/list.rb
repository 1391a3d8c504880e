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
          option "--long", "Add title, project and expiry, and never shorten an id"
          json_option
          example "--here --long", "this repository's sessions, with titles"
          example "--agent codex --since 2w", "Codex sessions of the last two weeks"

          FIELDS = %i[agent id uid path started_at updated_at bytes format fidelity].freeze
          LONG_FIELDS = %i[title project_path parent_id expires_at].freeze
          PROJECT_WIDTH = 32
          SHORTEST_TITLE = 40

          private

          def run(*operands)
            refuse(operands)
            selection = Sessions.list(**filters)
            lines = with_meter { render(limit ? selection.first(limit) : selection.to_a) }
            report_problems(selection.problems).tap do
              out.puts(lines)
              report_unresolved(selection) if options[:project]
            end
          end

          def render(sessions)
            return Text.json(sessions.map { |session| fields(session) }) if options[:json]

            if options[:long]
              long_table(sessions)
            else
              Text.table(sessions.map do |session|
                           cells(session)
                         end, %i[left left left right])
            end
          end

          def fields(session)
            (options[:long] ? FIELDS + LONG_FIELDS : FIELDS).to_h do |name|
              [name, session.public_send(name)]
            end
          end

          def cells(session)
            [session.agent.to_s, Text.shorten(session.id, ID_COLUMN_MAX), Text.minute(session.updated_at),
             Text.size(session.bytes)]
          end

          def long_table(sessions)
            return [] if sessions.empty?

            rows = [%w[AGENT ID UPDATED SIZE EXPIRES PROJECT TITLE], *sessions.map { |session| long_cells(session) }]
            room = [out.width - rows.transpose[..-2].sum { |column| column.map(&:size).max + 2 }, SHORTEST_TITLE].max
            rows.each { |row| row[-1] = Text.snippet(row.last, room) }
            header, *lines = Text.table(rows, %i[left left left right left left left]).map(&:rstrip)
            [out.paint(header, :bold), *lines]
          end

          def long_cells(session)
            [session.agent.to_s, Text.line(session.id), Text.minute(session.updated_at.getlocal), Text.size(session.bytes),
             session.expires_at&.getlocal&.strftime("%F") || "-", Text.shorten(project(session), PROJECT_WIDTH),
             "#{"↳ " if session.parent_id}#{session.title}"]
          end

          def project(session)
            path = Text.utf8(session.project_path || "-")
            home = Text.utf8(env["HOME"]).chomp("/")
            !home.empty? && "#{path}/".start_with?("#{home}/") ? "~#{path.delete_prefix(home)}" : path
          end

          def report_unresolved(selection)
            skipped = selection.problems.select(&:failed).map(&:agent)
            count = selection.everywhere.count do |session|
              !skipped.include?(session.agent) && session.project_path.nil?
            end
            err.puts("#{count} sessions with unresolved project") if count.positive?
          end
        end
      end
    end
  end
end
