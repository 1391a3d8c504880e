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
          @env = env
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

        # Whether the reader of a pipe has left.
        def closed? = @closed

        def paint(text, *styles)
          @colour && !text.empty? && styles.any? ? "\e[#{STYLES.values_at(*styles).join(";")}m#{text}\e[0m" : text
        end

        def width
          @width ||= (columns if interactive?)&.nonzero? || DEFAULT_WIDTH
        end

        # On a terminal, what the block prints goes through the pager. It may stop the block by leaving.
        def paged(&)
          flush
          pager = Pager.start(@env, @io) if interactive?
          pager ? through(pager, &) : yield
        end

        # A path, which on a terminal has +~+ for the home folder.
        def path(value)
          text = Text.line(value)
          return text unless interactive? && !home.empty?

          text.gsub(%r{(?<![^ ])#{Regexp.escape(home)}(?![^/ ])}, "~")
        end

        # Text that shares a line with +taken+ columns of other text. Only a terminal needs it cut.
        def fitted(text, taken, cut = :end) = interactive? ? Columns.clip(text, [width - taken, 20].max, cut) : text

        # On a terminal, long lines are broken between words. The rest goes under the last column, if there is one.
        def folded(*lines)
          lines = lines.flatten
          interactive? ? lines.flat_map { |line| Columns.fold(line, width, hang_of(line)) } : lines
        end

        private

        def home = @home ||= Text.line(HomeResolver.home_set_in(@env)).chomp("/")

        def hang_of(line)
          column = Columns.width(line[/\A.*\S {2,}/].to_s)
          column.between?(1, width * 0.6) ? column : line[/\A */].size + 2
        end

        def through(pager)
          screen = @io
          width
          @io = pager.input
          yield
        ensure
          @io = screen
          @closed = false
          pager.finish
        end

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
