# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Completion
        # Uses nothing newer than the bash 3.2 of macOS.
        class Bash < Script
          PATHS = { directory: "-d", file: "-f" }.freeze

          def to_s
            <<~BASH
              _agent_sessions() {
                local word="${COMP_WORDS[COMP_CWORD]}" previous="${COMP_WORDS[COMP_CWORD-1]}" choice
                local -a source=(-W "")
                # Bash splits --option=value into three words.
                if [ "$word" = "=" ]; then word=""; elif [ "$previous" = "=" ]; then previous="${COMP_WORDS[COMP_CWORD-2]}"; fi
                if [ "$COMP_CWORD" -eq 1 ]; then source=(-W #{quote(summaries.keys.join(" "))}); else
                  case "${COMP_WORDS[1]} $previous" in
                    #{commands.flat_map { |command| cases(command) }.join("\n      ")}
                  esac
                fi
                [ "${source[0]}" = -W ] || compopt -o filenames 2>/dev/null
                COMPREPLY=()
                while IFS= read -r choice; do COMPREPLY+=("$choice"); done < <(compgen "${source[@]}" -- "$word")
              }
              complete -F _agent_sessions agent-sessions
            BASH
          end

          private

          def cases(command)
            values = command.options.select(&:argument).map do |option|
              patterns = [option.long, *option.short].map { |flag| quote("#{command.word} #{flag}") }
              "#{patterns.join("|")}) source=(#{source(option.values)}) ;;"
            end
            paths = PATHS[command.operand_values]
            rest = [words((command.operand_values unless paths) || []), *options_of(command).map(&:long)]
            [*values, "#{quote("#{command.word} ")}*) source=(#{[*paths, source(rest)].join(" ")}) ;;"]
          end

          def source(values) = PATHS.fetch(values) { "-W #{quote(words(values || []).strip)}" }
        end
      end
    end
  end
end
