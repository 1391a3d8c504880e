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
      # @raise [UnknownAgent]
      def initialize(agent: nil, project: nil, here: false, since: nil, until: nil, orphans: false, env: ENV,
                     now: Time.now)
        @env = env
        @orphans = orphans
        @agents = agent ? Array(agent).uniq : Sessions.agents
        @adapters = new_adapters
        @project = project && Workspace.expand(project)
        @workspace = (Workspace.new(here == true ? "." : here) if here)
        @period = Period.new(since, binding.local_variable_get(:until), now:)
        @failures = []
        @listed = []
        @reported = Set.new
      end

      # Yields the sessions last updated within the period.
      # @yieldparam session [Session]
      def each(&)
        found = in_place.select { |session| period.cover?(session.updated_at) }
        found = found.lazy.reject(&:parent_id) if @without_subagents
        (@limit ? found.first(@limit) : found.to_a).each(&)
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
        older = in_place.reject { |session| period.reaches?(session.updated_at) }
        live = Native.live_subagents(Bridge.new(:subagents).pairs_for(older), period.bounds)
        in_place - older.reject.with_index { |_, index| live[index] }
      end

      # @return [Array<Session>] those of the project or workspace, of any time
      def in_place
        @in_place ||= begin
          found = @project ? collect(new_adapters, @project) : everywhere
          @workspace ? found.select { |session| here?(session) } : found
        end
      end

      # @return [Array<Session>] all that the agents have
      def everywhere = @everywhere ||= collect(@adapters)

      # Ask after using the sessions: a title or a project may be in a file that cannot be read either.
      # @return [Array<Problem>]
      def problems
        in_place
        warnings = @listed.flat_map { |agent, adapter| adapter.listing_warnings.map { Problem.new(agent, _1, false) } }
        (@failures + warnings).uniq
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
      def warn_aloud = @listed.each { |_, adapter| adapter.warn_aloud }

      private

      def json_fields = to_a

      # An adapter remembers the problems of one listing only.
      def new_adapters = @agents.to_h { |name| [name, Sessions.adapter(name, env:)] }

      def collect(adapters, project = nil)
        @listed.concat(adapters.to_a)
        found = []
        adapters.each do |agent, adapter|
          (project ? adapter.sessions_for_project(project) : adapter.sessions).each { |session| found << session }
          found.concat(orphans_of(adapter, project))
        rescue UnreadableStore, MissingDependency, SystemCallError => e
          @failures << Problem.new(agent, e.message, true)
        end
        newest_first(found)
      end

      def orphans_of(adapter, project)
        return [] unless @orphans

        adapter.orphans.select { |session| project.nil? || ProjectPath.same?(session.project_path, project) }
      end

      # Of two with the same time, the one listed later comes first.
      def newest_first(sessions)
        by_time = sessions.group_by { |session| (session.updated_at.to_i * 1_000_000_000) + session.updated_at.nsec }
        by_time.keys.sort!.flat_map { |time| by_time[time] }.reverse!
      end

      def here?(session)
        return @workspace.cover?(session.project_path) if session.project_path

        adapter = @adapters[session.agent] or return false
        roots = @workspace.roots.flat_map { |root| ProjectPath.spellings(root) }
        roots.any? { |root| adapter.encode_project(root) == adapter.project_dir_name(session.path) }
      end
    end
  end
end
