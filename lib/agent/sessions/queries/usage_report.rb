# frozen_string_literal: true

module Agent
  module Sessions
    # Token totals and their cost, and an account of what is not in them.
    class UsageReport
      include Enumerable
      include JsonShape

      TIMES = %i[day week month block].freeze
      private_constant :TIMES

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
      # The estimate, the block and the session are {Marks}.
      class Row
        include JsonShape
        include Marks

        # @return [Block, nil] in a report by block
        attr_reader :block
        # @return [Session, nil] in a report by session: the session or subagent, which has the title and the project
        attr_reader :session

        def initialize(estimate: nil, block: nil, session: nil, **members)
          @estimate = estimate
          @block = block
          @session = session
          super(**members)
        end

        # @return [Estimate]
        def estimate = @estimate || Estimate.new(uncosted_tokens: tokens, unpriced_tokens: tokens)

        # @return [Float, nil] in dollars; +nil+ if nothing had a price
        def estimated_cost = estimate.cost

        # @return [Integer] the tokens that are missing from {#estimated_cost}
        def unpriced_tokens = estimate.unpriced_tokens

        # @return [Integer] those of all the buckets
        def tokens = usage.to_h.except(:cost).values.sum(&:to_i)

        # The values of the group, each +(unknown)+ where it is +nil+.
        # @api private
        def labels = group.transform_values { |value| value || "(unknown)" }

        private

        def marks = { estimate: @estimate, block:, session: }

        def json_fields
          { group: labels.values.join(" / "), sessions:, **usage.to_h, estimated_cost:, **estimate.to_h.except(:cost),
            keys: group, **details(:session, session, %i[title project_path]), **details(:block, block, Block.members) }
        end

        def details(key, object, names) = group.key?(key) ? names.to_h { |name| [name, object&.public_send(name)] } : {}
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

      # @return [Estimate] of all the rows
      def estimate = rows.sum(Estimate.new, &:estimate)

      # (see Row#estimated_cost)
      def estimated_cost = estimate.cost

      # (see Row#unpriced_tokens)
      def unpriced_tokens = estimate.unpriced_tokens

      # @param limit [Integer, nil] only so many of the latest rows, or else of the largest
      # @return [Array<Row>] in the command's order: by time, and otherwise the most tokens first
      def ranked(limit: nil)
        kept = limit ? sort_by.with_index { |row, index| [times(row), row.tokens, -index] }.last(limit).reverse : rows
        kept.sort_by.with_index { |row, index| [times(row), -row.tokens, index] }
      end

      private

      def times(row) = row.group.slice(*TIMES).values.map(&:to_s)
      def json_fields = ranked
    end
  end
end
