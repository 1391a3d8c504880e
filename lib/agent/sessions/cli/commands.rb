# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # The commands, by name.
      COMMANDS = Commands::WORDS.to_h { |word| [word, Commands.named(word)] }.freeze
    end
  end
end
