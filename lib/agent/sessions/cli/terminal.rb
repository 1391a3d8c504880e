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

        def initialize(io, env)
          @io = io
          @interactive = io.respond_to?(:tty?) && io.tty? && env["TERM"] != "dumb"
          @colour = @interactive && env["NO_COLOR"].to_s.empty?
        end

        def interactive? = @interactive
        def colour? = @colour

        def puts(*lines) = lines.flatten.each { |line| @io.puts(line) }

        def flush = (@io.flush if @io.respond_to?(:flush))

        def paint(text, *styles)
          @colour && !text.empty? && styles.any? ? "\e[#{STYLES.values_at(*styles).join(";")}m#{text}\e[0m" : text
        end

        def width
          @width ||= (columns if interactive?)&.nonzero? || DEFAULT_WIDTH
        end

        private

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
