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

      # @param pattern [String, Regexp, Array] a regular expression is run by Rust's +regex+, which has no look-around.
      #   With several terms, a session must hold them all, and its messages that hold the most come first.
      # @param regex [Boolean] take a String as a regular expression
      # @param ignore_case [Boolean, nil] by default, case matters in a String only if it has a capital letter
      # @param context [Integer] how many messages to quote on each side of a match
      # @param in [Symbol, Array<Symbol>] +:all+, or {PLACES} to add to the default ones;
      #   naming a default one drops the other
      # @param limit [Integer, nil] the most matches to give
      # @param indexed [Boolean] find each {Match#index} as the search goes, which is faster if all will be used
      # @param details [Array<Symbol>] which of +:title+, +:project_path+ and +:parent_id+ to look up for the matches'
      #   sessions as the search goes, which is faster if all will be used
      # @param progress [Progress, nil]
      # @param on_trouble [#call] gets a {Troubles} for what could not be read; by default, that goes to +Kernel#warn+
      # @param filters [Hash] see {Selection#initialize}; +since+ and +until+ apply to each message
      # @raise [ArgumentError] for a pattern or a place that is not valid
      def initialize(pattern, regex: false, ignore_case: nil, in: [], context: 0, limit: nil, indexed: false,
                     details: [], progress: nil, on_trouble: nil, **filters)
        @terms = [pattern].flatten.uniq
        raise ArgumentError, "the search pattern is empty" if @terms.empty?

        @filters = filters
        @limit = limit
        @details = limit ? [] : details
        @progress = progress || Progress.new
        @on_trouble = on_trouble || :warn.to_proc
        @settings = { regex:, ignore_case:, context: Count.checked(:context, context), only_sessions: false, indexed:,
                      places: places_for(Array(binding.local_variable_get(:in)).map(&:to_sym)),
                      bounds: Selection.new(**filters).period.bounds }
        @criteria = Native::Criteria.new(@terms, @settings)
      end

      # @yieldparam match [Match]
      def each
        return enum_for(:each) unless block_given?

        indexes = nil
        up_to_limit(@criteria) do |session, (quote, before, after, ordinal)|
          indexes = MatchIndexes.new(session, @terms, @settings) if ordinal && !indexes&.session.equal?(session)
          yield match_for(session, quote, sides: [before, after], later: ordinal && indexes.later(ordinal, quote))
        end
      end

      # Yields each session that has a match, without reading on in it. +limit+ then counts sessions.
      # @yieldparam session [Session]
      def each_session
        return enum_for(:each_session) unless block_given?

        criteria = Native::Criteria.new(@terms, { **@settings, context: 0, only_sessions: true, indexed: false })
        up_to_limit(criteria) { |session, _| yield session }
      end

      private

      def places_for(named)
        unknown = named - PLACES - [:all]
        raise ArgumentError, "cannot search in #{unknown.first} (use #{PLACES.join(", ")} or all)" if unknown.any?
        return PLACES if named.include?(:all)

        named.intersect?(DEFAULT_PLACES) ? named : DEFAULT_PLACES + named
      end

      def match_for(session, quote, sides: [], later: nil)
        before, after = sides.map { |side| side.map { match_for(session, _1) } } if @settings[:context].positive?
        index, at, role, place, excerpt, from, to = quote
        Match.new(session:, at:, role:, place:, excerpt:, highlight: from...to, index: later || index, before:, after:)
      end

      def up_to_limit(criteria)
        return if @limit&.zero?

        count = 0
        each_found(criteria) do |session, found|
          yield session, found
          break if (count += 1) == @limit
        end
      end

      def each_found(criteria, &block)
        selection = Selection.new(orphans: true, **@filters)
        sessions = selection.reaching
        selection.troubles_with.give_to(@on_trouble)
        @progress.native.start(sessions.size)
        scan_all(criteria, sessions, selection, &block)
      end

      # A third-party session is read only when its turn comes.
      def scan_all(criteria, sessions, selection, &block)
        bridge = Bridge.new(:messages, :subagents)
        sessions.chunk_while { |one, other| bridge.native?(one) && bridge.native?(other) }.each do |run|
          scan(criteria, bridge.pairs_for(run), selection, &block)
        end
      ensure
        selection.troubles_with.give_to(@on_trouble)
        selection.warn_aloud
      end

      def scan(criteria, pairs, selection)
        search = criteria.search(pairs)
        while (step = search.step(pairs, @progress.native))
          selection.troubles_with(step.last).give_to(@on_trouble) if Troubles.new(**step.last).any?
          Details.load(step.first.map(&:first), *@details) if @details.any?
          step.first.each { |session, matches| matches.each { |found| yield session, found } }
        end
      ensure
        search&.close
      end
    end
  end
end
