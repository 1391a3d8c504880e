# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # A conversation for a terminal. Nothing in it is redacted.
      # @api private
      class Transcript
        # The number of messages read, and the Diagnostics met.
        Outcome = Data.define(:messages, :diagnostics)

        # +span+ has the indexes of the messages to show, and the one at +focus+ is marked and shown in full.
        def initialize(session, full:, colour:, width:, wrap:, span:, focus:)
          @session = session
          @settings = { full:, colour:, width:, wrap:, from: span.begin, to: span.end, focus: }
        end

        # Yields whole lines while reading, and returns the Outcome.
        def each_piece(&block)
          view = Native::TextView.new(Bridge.new(:messages).pair_for(@session), @settings)
          Outcome.new(*Native.write_out(view, &block).first(2))
        end
      end
    end
  end
end
