# frozen_string_literal: true

module Agent
  module Sessions
    # The +agent-sessions+ command.
    class CLI
      # How +doctor+ marks each status.
      STATUS_MARKS = { pass: "✓", fail: "✗", drift: "~", skip: "-" }.freeze
      # Seconds in each unit of +--since+.
      SINCE_UNITS = Period::UNITS
      # The longest id that +list+ prints whole.
      ID_COLUMN_MAX = 38
      # The longest group that +du+ and +usage+ print whole.
      GROUP_COLUMN_MAX = 60

      # A run loads only its own command.
      # @api private
      module Commands
        WORDS = %w[where list show follow search prompts resume usage limits tools changes export secrets archive du
                   doctor audit mcp completions].freeze

        WORDS.each { |word| autoload word.capitalize, File.join(__dir__, "cli", "commands", word) }

        def self.named(word) = const_get(word.capitalize, false)
      end

      autoload :COMMANDS, File.join(__dir__, "cli", "commands")
      %i[Arguments Columns Command Csv Filters LongList Meter NewerSessions Notes Pager RequestRows Rows Suggestion
         Table Terminal Text Transcript UsageTable].each do |name|
        autoload name, File.join(__dir__, "cli", Sessions.file_of(name))
      end

      # Loads ahead what a run with +argv+ would load as it went.
      # @api private
      def self.load_for(argv)
        word = argv.first
        Native.load_prices_ahead if %w[usage show].include?(word)
        [Commands.named(word), Arguments, Adapters, Selection, HomeResolver] if Commands::WORDS.include?(word)
      end

      # @param argv [Array<String>]
      # @param stdout [#puts]
      # @param stderr [#puts]
      # @param now [Time] what durations such as +30d+ count back from
      def initialize(argv, env: ENV, stdout: $stdout, stderr: $stderr, now: Time.now)
        @argv = argv
        @env = env
        @now = now
        @out = Terminal.new(stdout, env)
        @err = Terminal.new(stderr, env, essential: false)
      end

      # @return [Integer] the exit status
      def run
        dispatch(*@argv).tap { @out.flush }
      rescue OutputError => e
        @err.puts(e.message)
        1
      end

      private

      def dispatch(word = "help", *arguments)
        return start(Commands.named(word), arguments) if Commands::WORDS.include?(word)

        case word
        when "help", "--help", "-h" then return help(arguments.first)
        when "version", "--version", "-v" then @out.puts(VERSION)
        else return unknown(word)
        end
        0
      end

      def help(word)
        return start(Commands.named(word), ["--help"]) if Commands::WORDS.include?(word)

        @out.puts(@out.folded(usage.lines(chomp: true)))
        @err.puts(*Suggestion.for(word, Commands::WORDS)) if word
        0
      end

      def start(command, arguments) = command.new(env: @env, out: @out, err: @err, now: @now).start(arguments)

      def unknown(word)
        suggestion = Suggestion.for(word, [*Commands::WORDS, "help", "version"])
        listing = @err.folded(usage.lines(chomp: true)) unless suggestion && @err.interactive?
        @err.puts("unknown command: #{Text.line(word)}", *suggestion, *listing)
        1
      end

      def usage
        commands = COMMANDS.values.map { |command| [command.headline, command.summary] } << ["version", "print version"]
        <<~TEXT
          Usage: agent-sessions COMMAND [options]

          Commands:
          #{Text.table(commands, %i[left left]).map { |line| "  #{line}" }.join("\n")}

          Options:
            --json  machine-readable output
            --help  a command's options, with examples; or use help COMMAND
        TEXT
      end
    end
  end
end
