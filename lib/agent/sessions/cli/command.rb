# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # A command declares its options once; the parser, +--help+ and the shell completions all come from that.
      # @api private
      class Command
        # +values+ is a list, or a Proc that gives one, or +:directory+ or +:file+.
        # A +newer+ option leaves to the others the abbreviations that it shares with them.
        Option = Data.define(:long, :short, :argument, :help, :values, :repeatable, :newer)

        # A mistake on the command line.
        class Mistake < Error; end

        WARNINGS_SHOWN = 5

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
          arguments = Arguments.new(self.class, words)
          @options = arguments.options
          return run(*arguments.operands).tap { out.flush } unless options[:help] || options[:version]

          out.puts(options[:help] ? arguments.help : VERSION)
          0
        rescue Errno::EPIPE
          report_troubles ? error_status : 0
        rescue Error, ArgumentError, SystemCallError => e
          err.puts(Text.block(e.message))
          error_status
        end

        private

        attr_reader :env, :out, :err, :now, :options

        def error_status = 1

        def refuse(operands)
          return if operands.empty?

          word, operand = self.class.headline.split
          takes = operand ? "one #{operand}" : "flags only"
          raise Mistake, "#{word}: unexpected argument #{operands.first.inspect} (this command takes #{takes})"
        end

        def required(operand) = operand || raise(Mistake, "Usage: agent-sessions #{self.class.synopsis}")

        def limit
          value = options[:limit] or return
          raise Mistake, "invalid --limit #{value.inspect} (use a whole number)" unless value.b.match?(/\A\d{1,9}\z/)

          value.to_i
        end

        def agent_named(name) = name&.scrub&.to_sym

        def print_json(rows) = out.puts(Text.json(rows))

        # Streams what +JSON.pretty_generate+ would give for the whole array, and returns the number of rows.
        def stream_json(rows, meter)
          held = nil
          count = rows.count do |row|
            meter.aside { out.stream(held ? "#{held}," : "[") }
            held = Text.json(row).gsub(/^/, "  ")
          end
          meter.aside { out.puts(held ? [held, "]"] : "[]") }
          count
        end

        def with_meter(&) = Meter.new(err).during(&)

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
