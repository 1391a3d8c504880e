# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # Prints a conversation as it is read.
      # @api private
      class Transcript
        SPEAKERS = { user: ["You", :green], task: ["Task", :green], assistant: ["Assistant", :cyan],
                     context: ["Context", :yellow] }.freeze
        # The member of a tool's input that says most about the call.
        TELLING_KEYS = %w[command cmd file_path filePath path target_file pattern query url description prompt].freeze
        HELD_CALLS = 50

        Call = Struct.new(:part, :result)

        def initialize(out, full:)
          @out = out
          @full = full
          @speaker = nil
          @calls = []
        end

        def <<(message)
          message.parts.each { |part| print_part(message, part) }
        end

        # Calls wait for their results, so that a failure is marked on the call's own line.
        def flush
          @calls.each { |call| print_call(call) }
          @calls.clear
        end

        private

        def print_part(message, part)
          case part.type
          when :tool_use then hold(message, part)
          when :tool_result then answer(part)
          when :text then print_text(message, part)
          when :thinking then say(:assistant, message, part.text, :dim, label: "[thinking]") if @full
          when :image then say(message.role == :user ? :user : :assistant, message, "[image]", :dim)
          else if @full || part.name == "error"
                 say(:context, message, "[#{part.name || "unrecognized"}] #{part.text}",
                     :dim)
               end
          end
        end

        def print_text(message, part)
          return say(:assistant, message, part.text) if message.role == :assistant

          asked = part.unwrapped if message.role == :user
          say(:context, message, part.text, :dim) if @full && asked != part.text
          say(part.delegated? ? :task : :user, message, asked)
        end

        def say(speaker, message, text, *styles, label: nil)
          text = Text.block(text).sub(/\A\s*\n/, "").rstrip
          return if text.empty?

          flush
          introduce(speaker, message)
          @out.puts([label, text].compact.join(" ").lines(chomp: true).map { |line| indent(line, 2, styles) })
        end

        def introduce(speaker, message)
          return if speaker == @speaker && speaker == :assistant
          return if speaker == @speaker && message.equal?(@message)

          @speaker = speaker
          @message = message
          name, colour = SPEAKERS.fetch(speaker)
          time = "  #{@out.paint(Text.minute(message.at.getlocal), :dim)}" if message.at
          @out.puts("", "#{@out.paint(name, :bold, colour)}#{time}")
        end

        def hold(message, part)
          flush if @calls.size >= HELD_CALLS || @calls.all?(&:result)
          introduce(:assistant, message)
          @calls << Call.new(part)
        end

        def answer(part)
          call = @calls.find { |held| held.result.nil? && held.part.call_id == part.call_id }
          return call.result = part if call

          flush
          print_call(Call.new(nil, part)) if @full || part.error?
        end

        def print_call(call)
          failed = call.result&.error?
          name = call.part ? Text.line(call.part.name || "tool") : "result"
          gist = Text.snippet(gist(call.part&.text), [@out.width - name.size - 16, 20].max)
          mark = failed ? @out.paint("✗", :red) : @out.paint("→", :dim)
          @out.puts("  #{mark} #{@out.paint(name,
                                            :bold)} #{@out.paint(gist,
                                                                 :dim)}#{if failed
                                                                           @out.paint(" (failed)", :red)
                                                                         end}".rstrip)
          print_output(call.result.text) if @full && call.result
        end

        def print_output(text)
          @out.puts(Text.block(flattened(text)).rstrip.lines(chomp: true).map { |line| indent(line, 6, [:dim]) })
        end

        def indent(line, depth,
                   styles)
          if line.empty?
            ""
          else
            "#{" " * depth}#{styles.empty? ? line : @out.paint(line, *styles)}"
          end
        end

        def gist(input)
          fields = parsed(input)
          return input unless fields.is_a?(Hash)

          value = fields.values_at(*TELLING_KEYS).compact.first
          value ? Array(value).join(" ") : (input unless fields.empty?)
        end

        # Some stores keep a result as a list of text blocks.
        def flattened(output)
          blocks = parsed(output)
          return output unless blocks.is_a?(Array) && blocks.any? && blocks.all? do |block|
                                 block.is_a?(Hash) && block["type"]
                               end

          blocks.map { |block| block["text"] || "[#{block["type"]}]" }.join
        end

        def parsed(text)
          JSON.parse(text) if text&.start_with?("{", "[")
        rescue JSON::ParserError, EncodingError
          nil
        end
      end
    end
  end
end
