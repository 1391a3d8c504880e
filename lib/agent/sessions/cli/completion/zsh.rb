# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Completion
        # Works both when it is evaluated and as a file named +_agent-sessions+ in +fpath+.
        class Zsh < Script
          ACTIONS = { nil => " ", directory: "_files -/", file: "_files" }.freeze

          def to_s
            <<~ZSH
              #compdef agent-sessions
              _agent_sessions() {
                if (( CURRENT == 2 )); then
                  local -a subcommands=(#{summaries.map { |word, summary| quote("#{word}:#{summary}") }.join(" ")})
                  _describe command subcommands
                  return
                fi
                shift words; (( CURRENT-- ))
                case $words[1] in
                  #{commands.map { |command| "#{command.word}) _arguments #{specs(command)} ;;" }.join("\n    ")}
                esac
              }
              if [[ $funcstack[1] == _agent-sessions ]]; then _agent_sessions "$@"; else compdef _agent_sessions agent-sessions; fi
            ZSH
          end

          private

          def specs(command)
            specs = options_of(command).flat_map { |option| option_specs(option) }
            operands = command.headline.end_with?("...") ? "*" : "1"
            specs << "#{operands}:argument:#{action(command.operand_values)}" unless command.headline == command.word
            specs.map { |spec| quote(spec) }.join(" ")
          end

          def option_specs(option)
            value = ":#{option.argument}:#{action(option.values)}" if option.argument
            help = option.help.gsub(/[\[\]:]/) { |special| "\\#{special}" }
            [option.long, *option.short].map { |flag| "#{"*" if option.repeatable}#{flag}[#{help}]#{value}" }
          end

          def action(values) = ACTIONS.fetch(values) { "(#{words(values)})" }
        end
      end
    end
  end
end
