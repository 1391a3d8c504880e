# frozen_string_literal: true

module Agent
  module Sessions
    # Pass one to a query as +progress:+, and watch it from another thread.
    class Progress
      # @api private
      attr_reader :native

      def initialize
        @native = Native::Progress.new
      end

      # @return [Integer] the sessions read so far
      def done = native.read.first

      # @return [Integer] the sessions to read; 0 while they are being listed
      def total = native.read.last
    end
  end
end
