# frozen_string_literal: true

module Agent
  module Sessions
    # Sessions chosen by agent, project and time, newest first. One store that fails does not hide the others.
    class Selection
      include Enumerable
      include JsonShape

      # Something that could not be read. +failed+ is whether a whole store or database was lost.
      Problem = Data.define(:agent, :message, :failed)

      # @return [Array<Symbol>]
      attr_reader :agents
      # @return [Period]
      attr_reader :period
      # @return [#[]]
      attr_reader :env

      # @param agent [Symbol, Array<Symbol>, nil] all registered agents by default
      # @param project [String, Pathname, nil] only sessions recorded in exactly this directory
      # @param here [Boolean, String, Pathname] only the {Workspace} of the current directory, or of this one
      # @param since [Time, Date, String, nil] see {Period#initialize}
      # @param until [Time, Date, String, nil]
      # @param orphans [Boolean] also the subagents whose parent's log is gone
      # @param homes [String, Pathname, Array, false, nil] folders to read besides the user's own home and those in
      #   +AGENT_SESSIONS_HOMES+; +false+ for the user's own alone
      # @param every_copy [Boolean] give a session once for each home that has it, not only from its fullest copy
      # @raise [UnknownAgent, HomeNotFound]
      def initialize(agent: nil, project: nil, here: false, since: nil, until: nil, orphans: false, homes: nil,
                     every_copy: false, env: ENV, now: Time.now)
        @env = env
        @agents = agent ? Array(agent).uniq : Sessions.agents
        homes = Homes.new(env, homes, earlier: every_copy ? %w[fuller replaced] : %w[fuller]) unless homes.is_a?(Homes)
        @listings = Listings.new(@agents, homes, orphans:, every_copy:)
        @project = project && Workspace.expand(project)
        @workspace = (Workspace.new(here == true ? "." : here) if here)
        @period = Period.new(since, binding.local_variable_get(:until), now:)
        @reported = Set.new
      end

      # Yields the sessions last updated within the period.
      # @yieldparam session [Session]
      def each(&)
        found = period.open? ? in_place : in_place.select { |session| period.cover?(session.updated_at) }
        Details.load(found, :parent_id) if @without_subagents && !@limit
        found = found.lazy.reject(&:parent_id) if @without_subagents
        (@limit ? found.first(@limit) : found.to_a.dup).each(&)
      end

      # Has {#each} give fewer.
      # @api private
      def narrow(limit:, subagents:)
        @limit = limit && Count.checked(:limit, limit)
        @without_subagents = !subagents
        self
      end

      # @return [Array<Session>] those that may have messages within the period, of their own or in a subagent
      def reaching
        return in_place.dup if period.bounds.first.nil?

        older = in_place.reject { |session| period.reaches?(session.updated_at) }
        live = Native.live_subagents(Bridge.new(:subagents).pairs_for(older), period.bounds)
        in_place - older.reject.with_index { |_, index| live[index] }
      end

      # @return [Array<Session>] those of the project or workspace, of any time
      def in_place
        @in_place ||= begin
          found = @project ? Native.newest_first(@listings.sessions(@project)) : everywhere
          @workspace ? Details.load(found, :project_path).select { |session| here?(session) } : found
        end
      end

      # @return [Array<Session>] all that the agents have
      def everywhere = @everywhere ||= Native.newest_first(@listings.sessions)

      # For each of +sessions+, whether it is of the project or workspace.
      # @api private
      def in_place?(sessions)
        return sessions.map { true } if in_place.equal?(everywhere)

        wanted = in_place.to_set { |session| [session.uid, session.path] }
        sessions.map { |session| wanted.include?([session.uid, session.path]) }
      end

      # Whether a session that is in no listing fits the place and the period.
      # @api private
      def admits?(session)
        period.cover?(session.updated_at) && (@workspace.nil? || here?(session)) &&
          (@project.nil? || ProjectPath.same?(session.project_path, @project))
      end

      # Those that changed in the period, or whose subagent did, and the subagents of theirs that are sessions too.
      # @api private
      def with_listed_subagents
        chosen = reaching.select { |session| period.bounds.last.nil? || session.updated_at < period.bounds.last }
        return chosen if chosen.size == everywhere.size

        children = everywhere.group_by { |session| [session.agent, session.parent_id] }
        generation = chosen
        chosen += generation while (generation = generation.flat_map { children.delete([_1.agent, _1.id]) || [] }).any?
        Native.newest_first(chosen.reverse.uniq { |session| [session.uid, session.path] })
      end

      # @api private
      def by_adapter(sessions) = @listings.by_adapter(sessions)

      # Pairs of a name and an adapter, for each store.
      # @api private
      def adapters = @listings.adapters

      # Ask after using the sessions: a title or a project may be in a file that cannot be read either.
      # @return [Array<Problem>]
      def problems
        in_place
        @listings.problems
      end

      # The troubles of a query, with the problems of the listing. What both met, or an earlier call gave, counts once.
      # @api private
      def troubles_with(met = {}, agent = nil)
        met = Troubles.new(**met)
        news = problems.reject { |problem| @reported.include?(problem.message) }.uniq(&:message)
        news.select! { |problem| problem.agent == agent } if agent
        @reported.merge(news.map(&:message))
        Troubles.of(news) + met.without(@reported)
      end

      # For a query that has ended, and whose sessions may still be asked for their titles.
      # @api private
      def warn_aloud = @listings.warn_aloud

      private

      def json_fields = to_a

      def here?(session)
        return @workspace.cover?(session.project_path) if session.project_path

        adapter = adapters.assoc(session.agent)&.last or return false
        roots = @workspace.roots.flat_map { |root| ProjectPath.spellings(root) }
        roots.any? { |root| adapter.encode_project(root) == adapter.project_dir_name(session.path) }
      end
    end
  end
end
