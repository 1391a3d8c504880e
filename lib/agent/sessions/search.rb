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
      FLAGS = { Regexp::MULTILINE => "(?s)", Regexp::EXTENDED => "(?x)" }.freeze
      private_constant :FLAGS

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
        @criteria = Native::Criteria.new(*expression(pattern, regex), places, Selection.new(**filters).period.bounds)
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

      def expression(pattern, regex)
        return [pattern, regex, nil] unless pattern.is_a?(Regexp)

        flags = FLAGS.select { |bit, _| pattern.options.anybits?(bit) }.values
        [flags.join + pattern.source, true, pattern.casefold?]
      end

      def places_for(named)
        unknown = named - PLACES - [:all]
        raise ArgumentError, "cannot search in #{unknown.first} (use #{PLACES.join(", ")} or all)" if unknown.any?
        return PLACES if named.include?(:all)

        named.intersect?(DEFAULT_PLACES) ? named : DEFAULT_PLACES + named
      end

      def each_match(&block)
        selection = Selection.new(orphans: true, **@filters)
        sessions = selection.reaching
        report(Troubles.of(selection.problems))
        @progress.native.start(sessions.size)
        bridge = Bridge.new(:messages)
        sessions.chunk_while { |one, other| bridge.native?(one) && bridge.native?(other) }.each do |run|
          scan(run, @criteria.search(run.map { |session| bridge.subject(session) }), &block)
        end
      end

      def scan(sessions, search)
        while (step = search.step(@progress.native))
          report(Troubles.new(**step.last))
          step.first.each do |index, subagent, *found, from, to|
            yield Match.new(subagent || sessions[index], *found, from...to)
          end
        end
      ensure
        search.close
      end

      def report(troubles) = (@on_trouble.call(troubles) if troubles.any?)
    end
  end
end
