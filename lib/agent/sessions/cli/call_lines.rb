# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # How a command prints a tool call.
      # @api private
      module CallLines
        private

        def time_and_session(call)
          time = "  #{"#{Text.minute(call.at.getlocal)}  " if call.at}"
          out.paint(time + out.fitted(Text.line(call.uid), time.size, :middle), :dim)
        end

        def failure(call)
          code = out.paint("  exit #{call.exit_code}", :red) if call.exit_code&.nonzero?
          name = Text.line(call.name || "tool")
          gist = Text.snippet(call.gist, [out.width - name.size - 14, 20].max)
          ["#{out.paint("✗", :red)} #{out.paint(name, :bold)} #{gist}#{code}", time_and_session(call),
           *call.last_lines.map { |line| "    #{printed(line)}" }]
        end

        # A test run's colours would show as escapes.
        def printed(line)
          text = Text.block(line.gsub(Columns::COLOUR_CODE, "").rstrip)
          Columns.clip(out.interactive? ? text.gsub("\t", "  ") : text, [out.width - 4, 20].max)
        end
      end
    end
  end
end
