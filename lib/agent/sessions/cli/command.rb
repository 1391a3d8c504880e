# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # A command declares its options once; the parser, +--help+ and the shell completions all come from that.
      # @api private
      class Command
        include Notes
        include Rows

        # +values+ is a list, or a Proc that gives one, or +:directory+ or +:file+.
        # A +newer+ option leaves to the others the abbreviations that it shares with them.
        Option = Data.define(:long, :short, :argument, :help, :values, :repeatable, :newer)

        # A mistake on the command line.
        class Mistake < Error; end

        class << self
          attr_reader :word, :headline, :synopsis, :summary, :operand_values

          def options = @options ||= []
          def examples = @examples ||= []

          private

          def command(headline, summary, flags: "[options]", operand_values: nil)
            @word = headline.split.first
            @headline = headline
            @synopsis = "#{headline} #{flags}".strip
            @summary = summary
            @operand_values = operand_values
          end

          def option(spelling, help, short: nil, values: nil, repeatable: false, newer: false)
            long, argument = spelling.split
            options << Option.new(long:, short:, argument:, help:, values:, repeatable:, newer:)
          end

          def json_option = option("--json", "Output JSON")
          def row_options = [json_option, option("--csv", "Output CSV")]
          def pager_option = option("--no-pager", "Print straight to the terminal")

          def home_option
            option("--home DIR", "Also read this home or archive; repeatable",
                   values: :directory, repeatable: true, newer: true)
          end

          def example(arguments, meaning) = examples << [arguments, meaning]
        end

        def initialize(env:, out:, err:, now:)
          @env = env
          @out = out
          @err = err
          @now = now
          @troubles = Troubles.new
        end

        # Returns the exit status.
        def start(words)
          arguments = read(words)
          @options = arguments.options
          raise Mistake, "use either --json or --csv" if options[:json] && options[:csv]
          return run(*arguments.operands).tap { out.flush } unless options[:help] || options[:version]

          describe_self(arguments)
        rescue Errno::EPIPE
          report_troubles ? error_status : 0
        rescue Error, ArgumentError, SystemCallError => e
          fail_with(e)
        end

        private

        attr_reader :env, :out, :err, :now, :options

        def error_status = 1

        def describe_self(arguments)
          width = out.width if out.interactive?
          out.puts(options[:help] ? out.folded(arguments.help(width).lines(chomp: true)) : VERSION)
          0
        end

        def fail_with(error)
          err.puts(err.folded(Text.block(error.message).split("\n")))
          note(places_looked_in) if error.is_a?(SessionNotFound) && out.interactive?
          error_status
        end

        def read(words) = Arguments.new(self.class, words)

        def refuse(operands)
          return if operands.empty?

          word, operand = self.class.headline.split
          takes = operand ? "one #{operand}" : "flags only"
          raise Mistake, "#{word}: unexpected argument #{operands.first.inspect} (this command takes #{takes})"
        end

        def required(operand) = operand || raise(Mistake, "Usage: agent-sessions #{self.class.synopsis}")

        def limit = number(:limit)

        def number(name)
          value = options[name] or return
          raise Mistake, "invalid --#{name} #{value.inspect} (use a whole number)" unless value.b.match?(/\A\d{1,9}\z/)

          value.to_i
        end

        def list(name) = options[name]&.scrub&.split(",")&.map(&:strip)

        def agent_named(name)
          name&.scrub&.to_sym&.tap { |agent| Sessions.adapter(agent, env:) unless Sessions.registry.key?(agent) }
        rescue UnknownAgent => e
          raise e, [e.message, *Suggestion.for(name, Sessions.agents)].join("\n")
        end

        def chosen_agents
          whole = options[:agent] or return
          names = Sessions.registry.key?(whole.scrub.to_sym) ? [] : list(:agent)
          (names.empty? ? [whole] : names).map { |name| agent_named(name) }
        end

        def homes
          @homes ||= options.fetch(:home, []).each do |dir|
            has_logs = %w[projects sessions].any? { |name| File.directory?(File.join(dir, name)) }
            is_a_store = has_logs && Dir.glob(".?*/", base: dir).empty?
            note("#{Text.line(dir)} looks like an agent's own folder; --home takes the folder above it") if is_a_store
          end
        end

        def with_meter(&) = Meter.new(err).during(&)

        # Leaving the pager early ends the output, and nothing else.
        def paged(&)
          options[:no_pager] ? yield : out.paged(&)
        rescue Errno::EPIPE
          raise unless out.interactive?
        end
      end
    end
  end
end
