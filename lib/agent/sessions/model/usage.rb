# frozen_string_literal: true

module Agent
  module Sessions
    Usage = Data.define(:input, :output, :cache_read, :cache_creation, :reasoning, :cost)

    # Tokens in disjoint buckets: +input+ has no cached tokens, and +output+ no reasoning.
    # +nil+ means not recorded, and +cost+ is only what the agent itself wrote.
    class Usage
      include JsonShape

      def initialize(input: nil, output: nil, cache_read: nil, cache_creation: nil, reasoning: nil, cost: nil)
        super
      end

      # @param other [Usage]
      # @return [Usage] the sum, in which a bucket is +nil+ only if it is in both
      def +(other)
        self.class.new(*deconstruct.zip(other.deconstruct).map { |own, more| own && more ? own + more : own || more })
      end
    end
  end
end
