# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      # Lines of JSON in and out, in UTF-8 under any locale.
      # @api private
      class Wire
        LONGEST_LINE = 1 << 20

        # Takes over +output+'s descriptor and points that at +diversion+. Whatever else prints then goes there: +puts+,
        # a child process, and also what is still in +output+'s buffer, which is why that object is left alone.
        def self.claim(input, output, diversion)
          return new(input, output) unless [output, diversion].all?(IO)

          descriptor = IO.for_fd(output.fileno, "w", autoclose: false)
          own = descriptor.dup.binmode
          descriptor.reopen(diversion).autoclose = false
          output.sync = true
          new(input.binmode, own)
        end

        def initialize(input, output)
          @input = input
          @output = output
          @writing = Mutex.new
        end

        # Yields the value of each line until the input ends. A line that is not JSON is answered here.
        def each
          while (line = @input.gets("\n", LONGEST_LINE))
            next if line.b.strip.empty? && line.bytesize < LONGEST_LINE

            begin
              yield parse(line)
            rescue Failure => e
              write(e.response(nil))
            end
          end
        end

        # Once the client has left, there is nobody to tell.
        def write(message)
          line = "#{JSON.generate(message)}\n"
          @writing.synchronize do
            @output.write(line)
            @output.flush
          end
        rescue Errno::EPIPE
          nil
        end

        private

        def parse(line)
          if line.bytesize >= LONGEST_LINE && !line.end_with?("\n")
            line = @input.gets("\n", LONGEST_LINE) until line.nil? || line.end_with?("\n")
            raise Failure.new(:request, "The message is too long")
          end
          raise JSON::ParserError unless line.force_encoding(Encoding::UTF_8).valid_encoding?

          JSON.parse(line)
        rescue JSON::ParserError
          raise Failure.new(:parse, "Parse error")
        end
      end
    end
  end
end
