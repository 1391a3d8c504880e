# frozen_string_literal: true

module Agent
  module Sessions
    # A conversation for a terminal. Nothing in it is redacted.
    # @api private
    class Transcript
      # The number of messages read, and the Diagnostics met.
      Outcome = Data.define(:messages, :diagnostics)

      def initialize(session, full:, colour:, width:)
        @session = session
        @options = [full, colour, width]
      end

      # Yields whole lines while reading, and returns the Outcome.
      def each_piece(&block)
        view = Native::TextView.new(Bridge.new(:messages).pair_for(@session), *@options)
        Outcome.new(*Native.write_out(view, &block).first(2))
      end
    end
  end
end
