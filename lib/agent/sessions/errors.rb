# frozen_string_literal: true

module Agent
  module Sessions
    # The base of every error that this gem raises for what it finds on disk or is asked for.
    class Error < StandardError; end

    # No adapter is registered under the name.
    class UnknownAgent < Error; end

    # Never raised, now that SQLite is built in. It stays for the programs that rescue it.
    class MissingDependency < Error; end

    # A database that holds sessions could not be opened or queried.
    class UnreadableStore < Error; end

    # The agent has no reader, or the session has no tree.
    class UnsupportedFormat < Error; end

    # A path needs the home directory, and +HOME+ is not absolute or the account has none.
    class HomeNotResolvable < Error; end

    # A home that was added to the user's own does not exist.
    class HomeNotFound < Error; end

    # The file for an export exists already, or it or an archive cannot be written.
    class OutputError < Error; end

    # The agent has no command that continues the session, or its folder or its program is missing.
    class NotResumable < Error; end

    # {Queries#find} found no session.
    class SessionNotFound < Error; end

    # {Queries#find} found several sessions.
    class AmbiguousSession < Error
      # @return [Array<Session>] the sessions that fit, newest first
      attr_reader :candidates

      def initialize(message = nil, candidates: [])
        super(message)
        @candidates = candidates
      end
    end
  end
end
