# frozen_string_literal: true

module Agent
  module Sessions
    Estimate = Data.define(:cost, :uncosted_tokens, :unpriced_tokens, :unpriced_searches, :unpriced_models)

    # What some requests cost in dollars: for each, the agent's own figure if it is above zero, else the list price.
    # +cost+ is +nil+ if nothing had a price.
    #
    # +uncosted_tokens+ are those for which the agent wrote no cost. Of them, +unpriced_tokens+ have no list price
    # either. They and the +unpriced_searches+ are missing from +cost+, and are of the +unpriced_models+.
    class Estimate
      include JsonShape

      def initialize(cost: nil, uncosted_tokens: 0, unpriced_tokens: 0, unpriced_searches: 0, unpriced_models: [])
        super
      end

      # @return [Boolean] whether everything had a price
      def complete? = unpriced_tokens.zero? && unpriced_searches.zero?

      # @param other [Estimate]
      # @return [Estimate]
      def +(other)
        counts = %i[uncosted_tokens unpriced_tokens unpriced_searches]
        with(cost: cost && other.cost ? (cost + other.cost).round(12) : cost || other.cost,
             unpriced_models: (unpriced_models | other.unpriced_models).sort,
             **counts.to_h { |name| [name, public_send(name) + other.public_send(name)] })
      end
    end
  end
end
