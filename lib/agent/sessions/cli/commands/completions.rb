# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Commands
        # @api private
        class Completions < Command
          SHELLS = %w[bash zsh fish].freeze

          command "completions SHELL", "print a completion script for bash, zsh or fish", flags: "",
                                                                                          operand_values: SHELLS
          example "bash", "for `source <(...)` in ~/.bashrc"
          example "zsh", "for `source <(...)` in ~/.zshrc, after compinit"
          example "fish", "for ~/.config/fish/completions/agent-sessions.fish"

          HELP = Option.new(long: "--help", short: nil, argument: nil, help: "Show this help", values: nil,
                            repeatable: false)

          private

          def run(shell = nil, *operands)
            refuse(operands)
            unless SHELLS.include?(required(shell))
              raise Mistake,
                    "no completions for #{shell.inspect} (use #{SHELLS.join(", ")})"
            end

            out.puts(send(shell))
            0
          end

          def commands = COMMANDS.values

          def summaries
            commands.to_h do |command|
              [command.word, command.summary]
            end.merge("version" => "print version")
          end

          def options_of(command) = [*command.options, HELP]
          def words(values) = (values.respond_to?(:call) ? values.call : values).join(" ")
          def quote(text) = "'#{text.gsub("'") { "'\\''" }}'"

          def bash
            <<~BASH
              _agent_sessions() {
                local word="${COMP_WORDS[COMP_CWORD]}" choices
                if [ "$COMP_CWORD" -eq 1 ]; then choices="#{summaries.keys.join(" ")}"; else
                  case "${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD-1]}" in
              #{commands.flat_map { |command| bash_cases(command) }.map { |line| "      #{line}" }.join("\n")}
                  esac
                fi
                COMPREPLY=($(compgen -W "$choices" -- "$word"))
              }
              complete -o default -F _agent_sessions agent-sessions
            BASH
          end

          # With no choices, bash falls back on file names.
          def bash_cases(command)
            values = command.options.select(&:argument).map do |option|
              %("#{command.word} #{option.long}") + %{) choices="#{unless option.values in nil | Symbol
                                                                     words(option.values)
                                                                   end}" ;;}
            end
            operands = words(command.operand_values || [])
            [*values,
             %("#{command.word} "*) + %{) choices="#{[operands, *options_of(command).map(&:long)].join(" ").strip}" ;;}]
          end

          def zsh
            <<~ZSH
              #compdef agent-sessions
              _agent_sessions() {
                if (( CURRENT == 2 )); then
                  local -a commands=(#{summaries.map { |word, summary| quote("#{word}:#{summary}") }.join(" ")})
                  _describe command commands
                  return
                fi
                shift words; (( CURRENT-- ))
                case $words[1] in
              #{commands.map { |command| "    #{command.word}) _arguments #{zsh_arguments(command).join(" ")} ;;" }.join("\n")}
                esac
              }
              if [[ $funcstack[1] == _agent-sessions ]]; then _agent_sessions "$@"; else compdef _agent_sessions agent-sessions; fi
            ZSH
          end

          def zsh_arguments(command)
            flags = options_of(command).map do |option|
              value = ":#{option.argument}:#{zsh_action(option.values)}" if option.argument
              quote("#{"*" if option.repeatable}#{option.long}[#{option.help.gsub(/[\[\]:]/) { "\\#{_1}" }}]#{value}")
            end
            command.operand_values ? [*flags, quote("1:argument:#{zsh_action(command.operand_values)}")] : flags
          end

          def zsh_action(values)
            { nil => " ", directory: "_files -/", file: "_files" }.fetch(values) do
              "(#{words(values)})"
            end
          end

          def fish
            top = summaries.map { |word, summary| "-n __fish_use_subcommand -a #{word} -d #{quote(summary)}" }
            ["-f", *top, *commands.flat_map do |command|
                           fish_lines(command)
                         end].map { |line| "complete -c agent-sessions #{line}" }
          end

          def fish_lines(command)
            lines = options_of(command).map do |option|
              "-l #{option.long.delete_prefix("--")} -d #{quote(option.help)} #{if option.argument
                                                                                  fish_action(option.values)
                                                                                end}".strip
            end
            lines << "-a #{quote(words(command.operand_values))}" if command.operand_values
            lines.map { |line| "-n '__fish_seen_subcommand_from #{command.word}' #{line}" }
          end

          def fish_action(values)
            { nil => "-x", directory: "-xa '(__fish_complete_directories)'", file: "-rF" }.fetch(values) do
              "-xa #{quote(words(values))}"
            end
          end
        end
      end
    end
  end
end
