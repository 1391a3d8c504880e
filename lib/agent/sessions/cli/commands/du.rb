# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Du < Command
          KINDS = { "agent" => :agent, "project" => :project_path, "session" => :uid }.freeze
          LARGEST_SESSIONS = 20

          command "du", "session disk usage (--by agent|project|session)",
                  flags: "[--by agent|project|session] [--json]"
          option "--by KIND", "Group by agent (default), project or session", values: KINDS.keys
          option "--limit N", "Only the largest N (a table of sessions has #{LARGEST_SESSIONS} by default)"
          json_option
          example "--by project", "which projects take the space"
          example "--by session", "the largest sessions"

          Group = Data.define(:group, :sessions, :bytes, :unknown_sessions)

          private

          def run(*operands)
            refuse(operands)
            selection = Sessions.list(env:)
            groups = with_meter { largest_first(in_listing_order(selection).group_by(&key)) }
            report_silent_agents(selection)
            options[:json] ? print_json(groups.first(limit || groups.size)) : print_table(groups, selection)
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
            return if groups.empty?

            shown = groups.first(limit || (key == :uid ? LARGEST_SESSIONS : groups.size))
            rows = [*shown, group("TOTAL", selection.to_a)].map { |group| cells(group) }
            lines = Text.table(rows, %i[left right right])
            out.puts(key == :uid ? with_titles(lines, shown, selection) : lines)
          end

          def cells(group)
            name = key == :uid ? Text.line(group.group) : Text.shorten(group.group, GROUP_COLUMN_MAX)
            [name, group.sessions.to_s, size(group)]
          end

          def with_titles(lines, groups, selection)
            by_uid = selection.to_h { |session| [session.uid, session] }
            lines.zip(groups).map do |line, group|
              title = by_uid[group.group].title if group
              "#{line}  #{Text.snippet(title, [out.width - line.size - 2, 20].max)}".rstrip
            end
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
