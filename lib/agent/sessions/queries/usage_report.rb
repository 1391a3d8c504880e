# frozen_string_literal: true

module Agent
  module Sessions
    # Token totals and their cost, and an account of what is not in them.
    class UsageReport
      include Enumerable

      Block = Data.define(:starts_at, :ends_at, :seconds_left, :tokens_per_minute, :cost_per_hour)

      # Five hours from the hour of an agent's first request. Only an open block has +seconds_left+ and the rates,
      # which are from its row's first request until now.
      class Block
        def initialize(starts_at:, ends_at:, seconds_left: nil, tokens_per_minute: nil, cost_per_hour: nil)
          super
        end

        # @return [Boolean]
        def open? = !seconds_left.nil?
      end

      Row = Data.define(:group, :sessions, :usage)

      # One group's total. +group+ maps each key to its value, which is +nil+ where it is not known.
      #
      # The estimate and the block are marks beside the members: +==+ and +to_h+ leave them out.
      class Row
        # @return [Block, nil] in a report by block
        attr_reader :block

        # @return [Estimate]
        def estimate = @estimate || Estimate.new(uncosted_tokens: tokens, unpriced_tokens: tokens)

        # @return [Float, nil] in dollars; +nil+ if nothing had a price
        def estimated_cost = estimate.cost

        # @return [Integer] the tokens that are missing from {#estimated_cost}
        def unpriced_tokens = estimate.unpriced_tokens

        # @return [Integer] those of all the buckets
        def tokens = usage.to_h.except(:cost).values.sum(&:to_i)

        # Keeps the marks.
        # @return [Row]
        def with(**changes) = changes.empty? ? self : marked(estimate: @estimate, block:, **changes)

        # @api private
        def marked(**members_and_marks) = self.class.allocate.tap { _1.marshal_load(to_h.merge(members_and_marks)) }

        # @api private
        def marshal_dump = { **to_h, estimate: @estimate, block: }

        # @api private
        def marshal_load(dumped)
          @estimate, @block = dumped.values_at(:estimate, :block)
          initialize(**dumped.except(:estimate, :block))
        end
      end

      # @return [Array<Symbol>] the keys that the rows are grouped by
      attr_reader :by
      # @return [Array<Row>] sorted by group
      attr_reader :rows
      # @return [Integer] the sessions and subagents that are in any row
      attr_reader :sessions
      # @return [Integer] the times that a request was met again in the period, in another session, and not counted
      attr_reader :copies
      # @return [Hash{Symbol => Array(Integer, Integer)}]
      #   for each agent, of its sessions that changed since the period began: those with no tokens, and all
      attr_reader :without_tokens
      # @return [Troubles]
      attr_reader :troubles

      # @api private
      def initialize(by:, rows:, sessions:, copies:, without_tokens:, troubles:, owners: {})
        @by = by
        @rows = rows
        @sessions = sessions
        @copies = copies
        @without_tokens = without_tokens
        @troubles = troubles
        @owners = owners
      end

      # @yieldparam row [Row]
      def each(&) = rows.each(&)

      # @return [Usage, nil] +nil+ if nothing was recorded
      def total = rows.map(&:usage).reduce(:+)

      # @return [Estimate] of all the rows
      def estimate = rows.sum(Estimate.new, &:estimate)

      # (see Row#estimated_cost)
      def estimated_cost = estimate.cost

      # (see Row#unpriced_tokens)
      def unpriced_tokens = estimate.unpriced_tokens

      # @param row [Row] of a report by session
      # @return [Session, nil] the session or subagent, which has the title and the project
      def session_of(row) = @owners[row.group[:session]]
    end
  end
end
