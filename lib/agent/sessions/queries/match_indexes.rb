# frozen_string_literal: true

module Agent
  module Sessions
    # The indexes of one session's matches. Counting its messages takes a reading that a search does not need, so
    # that is left until an index is asked for.
    # @api private
    class MatchIndexes
      # Stands for one index. +ordinal+ is the match's place among those of the session.
      Later = Struct.new(:indexes, :ordinal, :quote) do
        def value = indexes.find(ordinal, quote)

        def encode_with(coder) = coder.represent_object(nil, value)
      end

      attr_reader :session

      def initialize(session, terms, settings)
        @session = session
        @terms = terms
        @settings = settings
      end

      def later(ordinal, quote) = Later.new(self, ordinal, quote)

      # Gives nil if the log no longer has that match.
      def find(ordinal, quote)
        index, *found = (frozen? ? @quotes || count : @quotes ||= count)[ordinal]
        index if found == quote.drop(1)
      end

      private

      def count
        pairs = Bridge.new.pairs_for([session])
        search = Native::Criteria.new(@terms, { **@settings, indexed: true }).search(pairs)
        quotes = []
        while (step = search.step(pairs, Progress.new.native))
          step.first.each { |owner, matches| quotes.concat(matches.map(&:first)) if owner.equal?(session) }
        end
        quotes.sort_by(&:first)
      ensure
        search&.close
      end
    end
  end
end
