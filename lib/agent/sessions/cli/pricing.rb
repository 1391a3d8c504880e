# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # The option and the notes of a command that shows an {Estimate}.
      # @api private
      module Pricing
        MODELS_SHOWN = 20

        def self.included(command)
          command.class_exec do
            option "--prices FILE", "Add to or override the list prices, from a JSON file", values: :file, newer: true
          end
        end

        # A part of the whole has a mark.
        def self.figure(dollars, complete)
          return complete ? "-" : "?" unless dollars

          "#{Text.dollars(dollars)}#{"+" unless complete}"
        end

        private

        def prices = @prices ||= Prices.new(options[:prices])

        def price_basis
          own = "your prices and " if prices.models.any?
          "at #{own}the list prices of #{Prices::DATE}, which a subscription does not pay"
        end

        def unpriced(estimate)
          return if estimate.complete?

          tokens, searches = estimate.to_h.values_at(:unpriced_tokens, :unpriced_searches)
          missing = [(Text.count(tokens, "token") if tokens.positive?),
                     ("#{Text.number(searches)} web search#{"es" if searches > 1}" if searches.positive?)].compact
          models = estimate.unpriced_models.map { |model| Text.shorten(model, GROUP_COLUMN_MAX) }
          "no price for #{missing.join(" and ")} (see --prices): #{Text.some(models, MODELS_SHOWN).join(", ")}"
        end
      end
    end
  end
end
