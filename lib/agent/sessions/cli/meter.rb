# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # Shows progress on a terminal once work has lasted a second.
      # @api private
      class Meter
        DELAY = 1
        INTERVAL = 0.1
        FRAMES = %w[⠋ ⠙ ⠹ ⠸ ⠼ ⠴ ⠦ ⠧ ⠇ ⠏].freeze
        ERASE = "\r\e[K"

        attr_reader :progress

        def initialize(terminal)
          @terminal = terminal
          @progress = Progress.new
          @lock = Mutex.new
          @shown = false
        end

        def during
          thread = Thread.new { spin } if @terminal.interactive?
          yield self
        ensure
          thread&.kill&.join
          aside { nil }
        end

        # Takes the meter off the screen while the block prints.
        def aside
          @lock.synchronize do
            @terminal.io.print(ERASE) if @shown
            @shown = false
            yield
          end
        end

        private

        def spin
          sleep DELAY
          FRAMES.cycle do |frame|
            counts = " #{Text.number(progress.done)} of #{Text.number(progress.total)}" if progress.total.positive?
            @lock.synchronize do
              @shown = true
              @terminal.io.print("#{ERASE}#{frame} reading sessions#{counts}")
            end
            sleep INTERVAL
          end
        end
      end
    end
  end
end
