# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # Prints a conversation as it is read.
      # @api private
      class Transcript
        SPEAKERS = { user: ["You", :green], task: ["Task", :green], assistant: ["Assistant", :cyan],
                     context: ["Context", :yellow] }.freeze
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
          when :image then say(message.role == :user ? :user : :assistant, message, "[image]", :dim)
          else print_aside(message, part) if @full || part.name == "error"
          end
        end

        def print_aside(message, part)
          return say(:context, message, "[#{part.name || "unrecognized"}] #{part.text}", :dim) if part.type == :unknown

          say(:assistant, message, "[thinking] #{part.text}", :dim) unless part.text.to_s.empty?
        end

        def print_text(message, part)
          return say(:assistant, message, part.text) if message.role == :assistant

          asked = part.unwrapped if message.role == :user
          say(:context, message, part.text, :dim) if @full && asked != part.text
          say(part.delegated? ? :task : :user, message, asked)
        end

        def say(speaker, message, text, *styles)
          text = Text.block(text).sub(/\A\s*\n/, "").rstrip
          return if text.empty?

          flush
          introduce(speaker, message)
          print_indented(text, 2, styles)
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
          @out.puts("  #{call_line(call.part, call.result&.error?)}")
          print_indented(Text.block(ToolText.output(call.result.text)).rstrip, 6, [:dim]) if @full && call.result
        end

        def call_line(part, failed)
          name = Text.line(part ? part.name || "tool" : "result")
          gist = Text.snippet(ToolText.gist(part&.text), [@out.width - name.size - 16, 20].max)
          mark, verdict = failed ? [@out.paint("✗", :red), @out.paint("(failed)", :red)] : ["→", ""]
          [mark, @out.paint(name, :bold), @out.paint(gist, :dim), verdict].reject(&:empty?).join(" ")
        end

        def print_indented(text, depth, styles)
          @out.puts(text.lines(chomp: true).map { |line| line.empty? ? "" : (" " * depth) + @out.paint(line, *styles) })
        end
      end
    end
  end
end
