# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Doctor < Command
          command "doctor [AGENT]", "verify on-disk layout against the adapter's claims",
                  flags: "[--deep] [--json|--csv]", operand_values: Filters::AGENTS
          option "--deep", "Also read the newest sessions: unknown record types, damage, sessions with no messages"
          row_options
          example "", "check every store"
          example "claude --deep", "check that Claude's newest sessions read cleanly"

          COLUMNS = %w[agent status claim detail].freeze
          WEEK = 7 * 86_400
          COLOURS = { pass: :green, fail: :red, drift: :yellow }.freeze

          private

          def run(agent = nil, *)
            checks = with_meter { Sessions.doctor(agent_named(agent), env:, deep: options.fetch(:deep, false)) }
            rows_wanted? ? print_rows(checks, COLUMNS) : print_agents(checks, fold: out.interactive? && !agent)
            mention_expiring(agent_named(agent)) if out.interactive? && !rows_wanted?
            checks.any? { |check| check.status == :fail } ? 1 : 0
          end

          def mention_expiring(agent)
            counts = with_meter { unarchived(agent).select { _1.expires_at&.<=(now + WEEK) } }.map(&:agent).tally
            return if counts.empty?

            which = "#{Text.count(counts.values.sum, "session")} of #{counts.keys.join(", ")}"
            out.puts(out.folded("", "#{which} will be deleted within a week; agent-sessions archive DIR keeps them"))
          end

          def unarchived(agent)
            archived, others = Selection.new(agent:, env:, every_copy: true).partition { _1.found_in&.archive }
            kept = archived.to_set { |session| [session.uid, session.updated_at.to_i] }
            others.reject { |session| session.found_in&.added || kept.include?([session.uid, session.updated_at.to_i]) }
          rescue HomeNotFound => e
            note(Text.line(e.message)).then { [] }
          end

          def print_agents(checks, fold:)
            absent, shown = checks.group_by(&:agent).partition do |_, own|
              fold && own.any? { |check| absence?(check) } && own.none? { |check| check.status == :fail }
            end
            shown.each { |agent, own| out.puts(agent.to_s, out.folded(own.map { |check| line(check) })) }
            report_absent(absent.map(&:first), "doctor")
          end

          def absence?(check) = check.status == :skip && check.claim == "agent is installed"

          def line(check)
            claim = out.interactive? && absence?(check) ? "not installed" : check.claim
            "  #{out.paint(STATUS_MARKS[check.status], *COLOURS[check.status])} #{claim}: #{out.path(check.detail)}"
          end
        end
      end
    end
  end
end
