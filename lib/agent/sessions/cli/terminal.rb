# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # One output stream, which need answer only to +puts+.
      # @api private
      class Terminal
        STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, magenta: 35, cyan: 36 }.freeze
        DEFAULT_WIDTH = 120

        attr_reader :io

        # A failure to write raises only if the stream is +essential+.
        def initialize(io, env, essential: true)
          @io = io
          @essential = essential
          @closed = false
          @interactive = io.respond_to?(:tty?) && io.tty? && env["TERM"] != "dumb"
          @colour = @interactive && env["NO_COLOR"].to_s.empty?
        end

        def interactive? = @interactive
        def colour? = @colour

        # Once the reader of a pipe has left, the rest is dropped, so that the command still gets to its exit status.
        def puts(*lines) = writing { lines.flatten.each { |line| @io.puts(line) } }

        # For output that is written as it is found, and need not be found once nobody reads it.
        def stream(*lines)
          puts(*lines)
          raise Errno::EPIPE if @closed
        end

        def flush = writing { @io.flush if @io.respond_to?(:flush) }

        def paint(text, *styles)
          @colour && !text.empty? && styles.any? ? "\e[#{STYLES.values_at(*styles).join(";")}m#{text}\e[0m" : text
        end

        def width
          @width ||= (columns if interactive?)&.nonzero? || DEFAULT_WIDTH
        end

        private

        def writing
          yield unless @closed
        rescue SystemCallError, IOError => e
          @closed = true
          return if e.is_a?(Errno::EPIPE) || !@essential

          raise OutputError, "cannot write the output (#{(e.is_a?(IOError) ? e : e.class.new).message})"
        end

        def columns
          require "io/console"
          @io.winsize.last if @io.respond_to?(:winsize)
        rescue LoadError, SystemCallError
          nil
        end
      end
    end
  end
end
