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
          option "--long", "Add title, project and expiry, as a terminal always has"
          option "--subagents", "On a terminal, add the subagents that a pipe always gets", newer: true
          row_options
          pager_option
          example "--here --long", "this repository's sessions, with titles"
          example "--agent codex --since 2w", "Codex sessions of the last two weeks"

          COLUMNS = %w[agent id uid path started_at updated_at bytes format fidelity].freeze
          LONG_COLUMNS = [*COLUMNS, "title", "project_path", "parent_id", "expires_at"].freeze
          LONG_DETAILS = %i[title project_path parent_id lifetime].freeze

          private

          def run(*operands)
            refuse(operands)
            selection = Sessions.list(limit:, subagents: options.key?(:subagents) || !for_a_person?, **filters)
            answer = with_meter { rows_wanted? ? rows(selection) : lines(selection) }
            show(answer)
            report_nothing("no sessions found", only_on_terminal: true) if answer.empty? && limit != 0
            report_problems(selection.problems).tap { report_unresolved(selection) if options[:project] }
          end

          def for_a_person? = out.interactive? && !rows_wanted?

          def rows(selection)
            sessions = Details.load(selection.to_a, :started_at, *(LONG_DETAILS if options[:long]))
            sessions.map { |session| session.as_json(options.slice(:long)) }
          end

          def lines(selection)
            is_long = options[:long] || for_a_person?
            return Text.table(selection.map { |session| cells(session) }, %i[left left left right]) unless is_long

            LongList.new(out, selection, now).lines(Details.load(selection.to_a, *LONG_DETAILS))
          end

          def show(answer)
            return print_rows(answer, options[:long] ? LONG_COLUMNS : COLUMNS) if rows_wanted?

            paged { out.puts(answer) } if answer.any?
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
