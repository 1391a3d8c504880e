# frozen_string_literal: true

module Agent
  module Sessions
    # Token totals, and an account of what is not in them.
    class UsageReport
      include Enumerable

      # One group's total. +group+ maps each key to its value, which is +nil+ where it is not known.
      Row = Data.define(:group, :sessions, :usage)

      # @return [Array<Symbol>] the keys that the rows are grouped by
      attr_reader :by
      # @return [Array<Row>] sorted by group
      attr_reader :rows
      # @return [Integer] the sessions and subagents that are in any row
      attr_reader :sessions
      # @return [Integer] the times that a request was met again in another session, and not counted
      attr_reader :copies
      # @return [Hash{Symbol => Array(Integer, Integer)}]
      #   for each agent, its sessions that record no tokens, and all its sessions
      attr_reader :without_tokens
      # @return [Troubles]
      attr_reader :troubles

      # @api private
      def initialize(by:, rows:, sessions:, copies:, without_tokens:, troubles:)
        @by = by
        @rows = rows
        @sessions = sessions
        @copies = copies
        @without_tokens = without_tokens
        @troubles = troubles
      end

      # @yieldparam row [Row]
      def each(&) = rows.each(&)

      # @return [Usage, nil] +nil+ if nothing was recorded
      def total = rows.map(&:usage).reduce(:+)
    end
  end
end
