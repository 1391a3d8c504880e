# frozen_string_literal: true

require "optparse"

module Agent
  module Sessions
    class CLI
      # A command line, read as a command's options and operands.
      # @api private
      class Arguments
        attr_reader :options, :operands

        def initialize(command, words)
          @command = command
          @options = {}
          # A word that is not valid in the locale's encoding would make the parser raise.
          @operands = parse(words.map(&:b)).map { |operand| utf8(operand) }
        end

        def help(width = nil) = parser.tap { |parser| list_examples(parser, width) }.help

        private

        def parse(words)
          parser.tap { |full| keep_abbreviations(full.top.long) }.parse(words)
        rescue OptionParser::ParseError => e
          raise Command::Mistake, e.message
        end

        def parser
          OptionParser.new("Usage: agent-sessions #{@command.synopsis}") do |parser|
            @command.options.each do |option|
              spelling = [option.long, option.argument].compact.join(" ")
              parser.on(*option.short, spelling, option.help) { |word| set(option, word) }
            end
            parser.on("-h", "--help", "Show this help") { options[:help] = true }
            parser.base.long["version"] = OptionParser::Switch::NoArgument.new { options[:version] = true }
          end
        end

        def keep_abbreviations(switches)
          newer, older = @command.options.partition(&:newer).map { |some| some.map { _1.long.delete_prefix("--") } }
          newer.flat_map { |name| (1...name.size).map { |size| name[0, size] } }.each do |start|
            meant = [*older, "help"].select { |name| name.start_with?(start) }
            switches[start] = switches[meant.first] if meant.one?
          end
        end

        # Where they do not fit side by side, each meaning goes above its example.
        def list_examples(parser, width)
          parser.separator("\nExamples:")
          rows = @command.examples.map do |arguments, meaning|
            ["agent-sessions #{@command.word} #{arguments}".strip, meaning]
          end
          lines = Text.table(rows, %i[left left]).map { |line| "    #{line}" }
          is_wide = width && lines.any? { |line| line.size > width }
          lines = rows.map { |example, meaning| "    # #{meaning}\n    #{example}" } if is_wide
          lines.each { |line| parser.separator(line) }
        end

        def set(option, word)
          key = option.long.delete_prefix("--").tr("-", "_").to_sym
          value = option.argument ? utf8(word) : true
          options[key] = option.repeatable ? [*options[key], value] : value
        end

        def utf8(word) = word.dup.force_encoding(Encoding::UTF_8)
      end
    end
  end
end
