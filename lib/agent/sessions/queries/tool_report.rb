# frozen_string_literal: true

module Agent
  module Sessions
    # Counts of tool calls, and an account of what is not in them.
    class ToolReport
      include Enumerable
      include JsonShape

      Row = Data.define(:group, :calls, :failed, :denied, :unanswered, :timed, :duration)

      # One group's calls, and how many of them had each status but +:ok+. +duration+ is the seconds of the +timed+
      # calls only, since most agents time few tools or none. +group+ is +nil+ where it is not known.
      class Row
        include JsonShape

        # @return [String] the group, or +(unknown)+
        def label = group || "(unknown)"

        private

        def json_fields = { **to_h, group: label }
      end

      # @return [Symbol] the key that the rows are grouped by
      attr_reader :by
      # @return [Array<Row>] those with most calls first
      attr_reader :rows
      # @return [Row] of the calls that are in any row, each once
      attr_reader :total
      # @return [Integer] the times that a call was met again in another session, and not counted
      attr_reader :copies
      # @return [Troubles]
      attr_reader :troubles

      # @api private
      def initialize(by:, rows:, total:, copies:, troubles:)
        @by = by
        @rows = rows
        @total = total
        @copies = copies
        @troubles = troubles
      end

      # @yieldparam row [Row]
      def each(&) = rows.each(&)

      private

      def json_fields = rows
    end
  end
end
