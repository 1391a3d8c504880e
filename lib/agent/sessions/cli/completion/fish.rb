# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      module Completion
        # One +complete+ line for each command and option.
        class Fish < Script
          ACTIONS = { nil => "-x", directory: "-xa '(__fish_complete_directories)'", file: "-rF" }.freeze
          OPERANDS = { directory: "-a '(__fish_complete_directories)'", file: "-F" }.freeze

          def to_s
            top = summaries.map { |word, summary| "-n __fish_use_subcommand -a #{word} -d #{quote(summary)}" }
            rules = ["-f", *top, *commands.flat_map { |command| rules_for(command) }]
            <<~FISH
              function __agent_sessions_command_is
                  set -l words (commandline -opc)
                  test "$words[2]" = $argv[1]
              end
              #{rules.map { |rule| "complete -c agent-sessions #{rule}" }.join("\n")}
            FISH
          end

          private

          def rules_for(command)
            rules = options_of(command).map { |option| option_rule(option) }
            operands = command.operand_values
            rules << OPERANDS.fetch(operands) { "-a #{quote(words(operands))}" } if operands
            rules.map { |rule| "-n '__agent_sessions_command_is #{command.word}' #{rule}" }
          end

          def option_rule(option)
            short = "-s #{option.short.delete_prefix("-")}" if option.short
            value = ACTIONS.fetch(option.values) { "-xa #{quote(words(option.values))}" } if option.argument
            [short, "-l #{option.long.delete_prefix("--")}", "-d #{quote(option.help)}", value].compact.join(" ")
          end
        end
      end
    end
  end
end
