# frozen_string_literal: true

%w[script bash zsh fish].each { |name| require_relative "../completion/#{name}" }

module Agent
  module Sessions
    class CLI
      # One class for each command.
      module Commands
        # @api private
        class Completions < Command
          SCRIPTS = { "bash" => Completion::Bash, "zsh" => Completion::Zsh, "fish" => Completion::Fish }.freeze

          command "completions SHELL", "print a completion script for bash, zsh or fish",
                  flags: "", operand_values: SCRIPTS.keys
          example "bash", 'for `eval "$(...)"` in ~/.bashrc'
          example "zsh", 'for `eval "$(...)"` in ~/.zshrc, after compinit'
          example "fish", "for ~/.config/fish/completions/agent-sessions.fish"

          private

          def run(shell = nil, *operands)
            refuse(operands)
            script = SCRIPTS.fetch(required(shell)) do
              raise Mistake, "no completions for #{shell.inspect} (use #{SCRIPTS.keys.join(", ")})"
            end
            out.puts(script.new(COMMANDS.values).to_s)
            0
          end
        end
      end
    end
  end
end
