# frozen_string_literal: true

module Agent
  module Sessions
    # The requests that {Queries#usage} counts. {Queries#requests} is the way to ask.
    # @api private
    class RequestQuery
      def initialize(prices: nil, progress: nil, on_trouble: nil, **filters)
        @filters = filters
        @prices = Prices.from(prices)
        @progress = progress || Progress.new
        @on_trouble = on_trouble || :warn.to_proc
        @bounds = Selection.new(**filters).period.bounds
      end

      def each(&block)
        selection = Selection.new(orphans: true, **@filters)
        sessions = selection.everywhere.reverse
        pairs = Bridge.new(:requests, :subagents).pairs_for(sessions)
        requests = Native::Requests.new(pairs, selection.in_place?(sessions), @bounds, @prices.native, @progress.native)
        selection.troubles_with(requests.troubles).give_to(@on_trouble)
        selection.warn_aloud
        give(requests, pairs, &block)
      ensure
        requests&.close
      end

      private

      def give(requests, pairs)
        owners = Hash.new { |known, owner| known[owner] = requests.session(pairs, *owner) }
        while (rows = requests.step)
          rows.each do |index, number, estimate, *members|
            yield Request.new(owners[[index, number]], Estimate.new(*estimate), *members)
          end
        end
      end
    end
  end
end
