# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # What a command says about its answer.
      # @api private
      module Notes
        WARNINGS_SHOWN = 5

        private

        def note(*lines)
          out.flush
          err.puts(err.folded(lines))
        end

        # Says that there is nothing, and on a terminal where we looked.
        def report_nothing(message, only_on_terminal: false)
          note(message) if out.interactive? || !only_on_terminal
          note(places_looked_in) if out.interactive?
        end

        def places_looked_in
          stores = Array(chosen_agents || Sessions.agents).map { |agent| Sessions.locate(agent, env:) }
          found, missing = stores.partition(&:installed?)
          found += added_stores
          return ["no agent's store is here; looked for:", *paths_of(missing)] if found.empty?

          ["looked in:", *paths_of(found), *("not installed: #{missing.map(&:agent).join(", ")}" if missing.any?)]
        end

        def added_stores
          added = Homes.new(env, options[:home])
          Array(chosen_agents || Sessions.agents).flat_map do |agent|
            added.adapters(agent).drop(1).map(&:locate).select(&:installed?)
          end
        end

        def paths_of(stores)
          rows = stores.map { |store| [store.agent.to_s, out.path(store.effective.path)] }
          Text.table(rows, %i[left left]).map { |line| "  #{out.fitted(line, 2, :middle)}" }
        end

        # One line for the agents that a terminal is spared.
        def report_absent(agents, command)
          return if agents.empty?

          out.puts(out.folded("not installed: #{agents.join(", ")} (see #{command} AGENT)"))
        end

        # Says what a listing left out, and returns the exit status.
        def report_problems(problems)
          problems.each do |problem|
            err.puts("#{problem.agent}: #{problem.failed ? "skipped" : "incomplete"} (#{Text.line(problem.message)})")
          end
          problems.any? ? 1 : 0
        end

        # What a query calls with its troubles.
        def on_trouble = ->(met) { @troubles += met }

        # Says what was damaged or could not be read, and returns whether the answer may lack a whole file.
        def report_troubles(more = Troubles.new)
          troubles = @troubles + more
          list_troubles(troubles) if troubles.any?
          troubles.unreadable.positive?
        end

        def list_troubles(troubles)
          counts = { "damaged line" => troubles.damaged, "unreadable file" => troubles.unreadable }
          met = counts.select { |_, count| count.positive? }.map { |noun, count| Text.count(count, noun) }
          err.puts("met #{met.join(" and ")}:")
          shown = troubles.warnings.first(troubles.unreadable + WARNINGS_SHOWN)
          err.puts(shown.map { |text| "  #{Text.line(text)}" }, *("  …" if shown.size < counts.values.sum))
        end
      end
    end
  end
end
