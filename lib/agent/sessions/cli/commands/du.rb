# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Du < Command
          KINDS = { "agent" => :agent, "project" => :project_path, "session" => :uid }.freeze
          LARGEST_SESSIONS = 20
          TITLE_WIDTH = 60

          command "du", "session disk usage (--by agent|project|session)",
                  flags: "[--by agent|project|session] [--json|--csv]"
          option "--by KIND", "Group by agent (default), project or session", values: KINDS.keys
          option "--limit N", "Only the largest N (a table of sessions has #{LARGEST_SESSIONS} by default)"
          home_option
          row_options
          example "--by project", "which projects take the space"
          example "--by session", "the largest sessions"

          Group = Data.define(:group, :sessions, :bytes, :unknown_sessions)
          COLUMNS = Group.members.map(&:to_s).freeze

          private

          def run(*operands)
            refuse(operands)
            selection = Sessions.list(env:, homes:)
            groups = with_meter { largest_first(in_listing_order(selection).group_by(&key)) }
            report_silent_agents(selection)
            rows_wanted? ? print_rows(groups.first(limit || groups.size), COLUMNS) : print_table(groups, selection)
            report_problems(selection.problems)
          end

          def key
            kind = options.fetch(:by, "agent")
            KINDS[kind] || raise(Mistake, "invalid --by #{kind.inspect} (use agent, project or session)")
          end

          def in_listing_order(selection)
            selection.sort_by { |session| [selection.agents.index(session.agent) || 0, session.path.b.split("/")] }
          end

          def largest_first(grouped)
            groups = grouped.map { |name, sessions| group((name || "(unknown)").to_s, sessions) }
            groups.sort_by.with_index { |group, index| [-group.bytes.to_i, -group.sessions, index] }
          end

          def group(name, sessions)
            sizes = sessions.filter_map(&:bytes)
            Group.new(name, sessions.size, (sizes.sum if sizes.any?), sessions.size - sizes.size)
          end

          def print_table(groups, selection)
            return report_nothing("no sessions found", only_on_terminal: true) if groups.empty?

            shown = groups.first(limit || (key == :uid ? LARGEST_SESSIONS : groups.size))
            rows = [*shown, group("TOTAL", selection.to_a)].map { |group| cells(group) }
            rows = rows.zip(titles(shown, selection)).map { |cells, title| [*cells, title.to_s] }
            out.puts(Table.new(out, columns, rows).lines)
          end

          def columns
            [Table.column(cut: key == :uid ? :middle : :start, least: 24), Table.column(nil, :right),
             Table.column(nil, :right), Table.column(cut: :end, least: 30)]
          end

          def cells(group)
            name = key == :uid || out.interactive? ? out.path(group.group) : Text.shorten(group.group, GROUP_COLUMN_MAX)
            [name, group.sessions.to_s, size(group)]
          end

          def titles(groups, selection)
            return [] unless key == :uid

            by_uid = selection.to_h { |session| [session.uid, session] }
            groups.map { |group| Text.snippet(by_uid[group.group].title, out.interactive? ? out.width : TITLE_WIDTH) }
          end

          def size(group) = "#{Text.size(group.bytes)}#{"+" if group.bytes && group.unknown_sessions.positive?}"

          def report_silent_agents(selection)
            skipped = selection.problems.select(&:failed).map(&:agent)
            (selection.agents - selection.map(&:agent) - skipped).each do |agent|
              store = Sessions.locate(agent, env:)
              next unless store.installed? && store.warnings.any?

              err.puts("#{agent}: installed but contributed 0 sessions here — run `agent-sessions where #{agent}` " \
                       "to see why (#{store.warnings.size} warning(s))")
            end
          end
        end
      end
    end
  end
end
