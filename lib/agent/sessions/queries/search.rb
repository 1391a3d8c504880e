# frozen_string_literal: true

module Agent
  module Sessions
    # One search. {Queries#search} is the way to make one.
    class Search
      include Enumerable

      # The kinds of text in a session. +:context+ is what the agent injected, and system messages.
      PLACES = %i[prompts replies thinking tools context].freeze
      # Where a search looks unless told otherwise.
      DEFAULT_PLACES = %i[prompts replies].freeze

      # @param pattern [String, Regexp] a regular expression is run by Rust's +regex+, which has no look-around
      # @param regex [Boolean] take a String as a regular expression
      # @param in [Symbol, Array<Symbol>] +:all+, or {PLACES} to add to the default ones;
      #   naming a default one drops the other
      # @param limit [Integer, nil] the most matches to give
      # @param progress [Progress, nil]
      # @param on_trouble [#call] gets a {Troubles} for what could not be read; by default, that goes to +Kernel#warn+
      # @param filters [Hash] see {Selection#initialize}; +since+ and +until+ apply to each message
      # @raise [ArgumentError] for a pattern or a place that is not valid
      def initialize(pattern, regex: false, in: [], limit: nil, progress: nil, on_trouble: nil, **filters)
        @filters = filters
        @limit = limit
        @progress = progress || Progress.new
        @on_trouble = on_trouble || :warn.to_proc
        places = places_for(Array(binding.local_variable_get(:in)).map(&:to_sym))
        @criteria = Native::Criteria.new(pattern, regex, places, Selection.new(**filters).period.bounds)
      end

      # @yieldparam match [Match]
      def each
        return enum_for(:each) unless block_given?
        return if @limit&.zero?

        count = 0
        each_match do |match|
          yield match
          break if (count += 1) == @limit
        end
      end

      private

      def places_for(named)
        unknown = named - PLACES - [:all]
        raise ArgumentError, "cannot search in #{unknown.first} (use #{PLACES.join(", ")} or all)" if unknown.any?
        return PLACES if named.include?(:all)

        named.intersect?(DEFAULT_PLACES) ? named : DEFAULT_PLACES + named
      end

      def each_match(&block)
        selection = Selection.new(orphans: true, **@filters)
        sessions = selection.reaching
        selection.troubles_with.give_to(@on_trouble)
        @progress.native.start(sessions.size)
        scan_all(sessions, selection, &block)
      end

      # A third-party session is read only when its turn comes.
      def scan_all(sessions, selection, &block)
        bridge = Bridge.new(:messages, :subagents)
        sessions.chunk_while { |one, other| bridge.native?(one) && bridge.native?(other) }.each do |run|
          scan(bridge.pairs_for(run), selection, &block)
        end
      ensure
        selection.troubles_with.give_to(@on_trouble)
        selection.warn_aloud
      end

      def scan(pairs, selection)
        search = @criteria.search(pairs)
        while (step = search.step(pairs, @progress.native))
          selection.troubles_with(step.last).give_to(@on_trouble)
          step.first.each { |*found, from, to| yield Match.new(*found, from...to) }
        end
      ensure
        search&.close
      end
    end
  end
end
