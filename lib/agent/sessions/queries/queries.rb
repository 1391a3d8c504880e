# frozen_string_literal: true

module Agent
  module Sessions
    # The methods of {Sessions} that answer questions across agents. None of them keeps an index.
    #
    # The +filters+ that they take are the keywords of {Selection#initialize}.
    module Queries
      # @return [Selection] the sessions that fit, newest first, and the stores that could not be listed
      def list(**filters) = Selection.new(**filters)

      # @param id [String, Pathname] a uid, an id, a unique start or end of one, a path, or +"latest"+
      # @param on_trouble [#call] gets a {Troubles} if a better match may be in what could not be read;
      #   by default, that goes to +Kernel#warn+
      # @return [Session]
      # @raise [SessionNotFound, AmbiguousSession]
      def find(id, on_trouble: nil, **filters)
        Finder.new(Selection.new(orphans: true, **filters), on_trouble).find(id)
      end

      # Finds messages by their text, newest session first, subagents included.
      # @param pattern [String, Regexp] case matters in a String only if it has a capital letter
      # @param options [Hash] the keywords of {Search#initialize}, and filters
      # @return [Enumerator::Lazy<Match>]
      # @example
      #   Agent::Sessions.search("rounding", here: true, in: :all).first(5)
      def search(pattern, **options) = Search.new(pattern, **options).enum_for(:each).lazy

      # Totals tokens, counting each request once however many files hold it.
      # @param by [Symbol, Array<Symbol>] any of {UsageQuery::KEYS}
      # @param progress [Progress, nil]
      # @return [UsageReport]
      # @example
      #   Agent::Sessions.usage(by: %i[day model], since: "30d").each { |row| p row.group, row.usage }
      def usage(by: :agent, progress: nil, **filters)
        UsageQuery.new(Selection.new(orphans: true, **filters), by:, progress:).report
      end
    end
  end
end
