# frozen_string_literal: true

module Agent
  module Sessions
    # A log that is in no store, such as one that a colleague sent.
    # @api private
    class LooseLog
      SQLITE = "SQLite format 3\0".b

      # +agents+ are those that it may be from.
      def initialize(path, agents, env)
        @path = Workspace.expand(path)
        @agents = agents
        @env = env
        @listing = Native::ListingState.new(true)
      end

      def session
        adapter = Sessions.adapter(agent, env: @env)
        refuse("is a database of many sessions; pass the home that it is in with --home") if shared_database?(adapter)
        adapter.loose_session(@path, @listing)
      end

      private

      def agent
        likely = database? ? [] : Native::BuiltIn.recognize(@path, @listing)
        possible = likely.empty? ? @agents : likely & @agents
        return possible.first if possible.one?

        refuse("looks like a log of #{likely.join(" or ")}, not of #{@agents.join(" or ")}") if possible.empty?
        refuse("#{likely.empty? ? "is not a log that we recognize" : "may be a log of #{possible.join(" or ")}"}; " \
               "pass --agent, or agent:, to say whose it is")
      end

      def database? = File.binread(@path, SQLITE.size) == SQLITE

      def shared_database?(adapter)
        database? && adapter.class.store_configs.any? { |layer| layer[:format] == :sqlite && layer[:path] }
      end

      def refuse(reason) = raise(SessionNotFound, "#{@path.scrub.inspect} #{reason}")
    end
  end
end
