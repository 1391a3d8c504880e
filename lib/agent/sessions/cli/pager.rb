# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # The program that shows long output a screen at a time, chosen and set up as git does it.
      # @api private
      class Pager
        # Quit if one screen is enough, show colours, and leave the text on the screen.
        DEFAULTS = { "LESS" => "FRX", "LV" => "-c" }.freeze
        # What a shell exits with when it cannot run a command.
        NOT_RUN = [126, 127].freeze

        # The pipe to write to.
        attr_reader :input

        # +nil+ if none is wanted, or if +less+ is not installed.
        def self.start(env, screen)
          chosen = env["AGENT_SESSIONS_PAGER"] || env["PAGER"]
          new(chosen || "less", env, screen) if screen.is_a?(IO) && !["", "cat"].include?(chosen&.b&.strip)
        rescue Errno::ENOENT, Errno::EACCES
          raise OutputError, "the pager #{chosen.inspect} cannot be run (see --no-pager)" if chosen
        end

        def initialize(command, env, screen)
          @command = command
          output, @input = IO.pipe
          variables = { **DEFAULTS, **ENV.slice(*DEFAULTS.keys), **env.to_h }
          @pid = Process.spawn(variables, command, in: output, out: screen)
        ensure
          output&.close
          @input&.close unless @pid
        end

        # Returns when the person has left it.
        def finish
          @input.close
          return unless NOT_RUN.include?(Resumption.wait_for(@pid).exitstatus)

          raise OutputError, "the pager #{@command.inspect} cannot be run (see --no-pager)"
        end
      end
    end
  end
end
