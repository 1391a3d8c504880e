# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # Shell completions, made from what the commands declare.
      # @api private
      module Completion
        # What the scripts of all shells have in common.
        class Script
          HELP = Command::Option.new(long: "--help", short: nil, argument: nil, help: "Show this help", values: nil,
                                     repeatable: false, newer: false)

          def initialize(commands)
            @commands = commands
          end

          private

          attr_reader :commands

          def summaries
            { **commands.to_h { |command| [command.word, command.summary] },
              "version" => "print version", "help" => "list the commands" }
          end

          def options_of(command) = [*command.options, HELP]
          def words(values) = (values.respond_to?(:call) ? values.call : values).join(" ")
          def quote(text) = "'#{text.gsub("'") { "'\\''" }}'"
        end
      end
    end
  end
end
