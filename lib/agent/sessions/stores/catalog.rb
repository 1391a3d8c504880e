# frozen_string_literal: true

module Agent
  module Sessions
    # The methods of {Sessions} that find stores and sessions.
    module Catalog
      # @return [Hash{Symbol => Class}] the live table of adapters
      def registry = Adapters::REGISTRY

      # @return [Array<Symbol>] the names of the registered agents
      def agents = registry.keys

      # Adds an adapter, or replaces the one with the same name.
      # @param adapter_class [Class] a subclass of {Adapters::Base}
      # @return [Class]
      def register(adapter_class)
        name = adapter_class.agent_name or raise Error, "#{adapter_class.inspect} declares no agent name"
        registry[name] = adapter_class
      end

      # @return [Store] where the agent keeps its logs, whether or not any exist
      def locate(agent, env: ENV) = adapter(agent, env:).locate

      # @return [Array<Store>] the store of every agent
      def all(env: ENV) = agents.map { |agent| locate(agent, env:) }

      # @return [Array<Store>] the stores that exist
      def installed(env: ENV) = all(env:).select(&:installed?)

      # @param since [Time, nil] leaves out the sessions last updated before this
      # @param homes [String, Pathname, Array, false, nil] see {Selection#initialize}
      # @return [Enumerator::Lazy<Session>] in the store's order; a folder that cannot be read goes to +Kernel#warn+
      # @raise [UnreadableStore] while iterating, after the sessions that could be read
      def sessions(agent, env: ENV, since: nil, homes: nil)
        found = once_each(Homes.new(env, homes).adapters(agent), &:sessions)
        since ? found.select { |session| session.updated_at >= since } : found
      end

      # @param dir [String, Pathname] matched exactly, once it is expanded
      # @param agents [Array<Symbol>, nil] all of them by default
      # @return [Enumerator::Lazy<Session>] the sessions recorded in +dir+
      # @raise [UnreadableStore] while iterating, after the sessions of every healthy store
      def for_project(dir, env: ENV, agents: nil, homes: nil)
        names = (agents || self.agents).each { |agent| adapter_class(agent) }.dup
        dir = Workspace.expand(dir)
        homes = Homes.new(env, homes)
        Enumerator.new { |yielder| each_in_project(names, dir, homes, &yielder) }.lazy
      end

      # @return [Array<String>] the directories that the agent has sessions for, sorted
      def projects(agent, env: ENV, homes: nil)
        Homes.new(env, homes).adapters(agent).flat_map { |adapter| aloud(adapter).project_paths }.uniq.sort
      end

      # @return [Integer] how many of the agent's sessions have no known project
      def unresolved_project_count(agent, env: ENV, homes: nil)
        sessions(agent, env:, homes:).count { |session| session.project_path.nil? }
      end

      # @param session [Session, String, Pathname] a session, or anything that {Queries#find} takes, with its +env:+
      #   and +homes:+
      # @param options [Hash] +include_events:+, and for Claude +resolve_spills:+
      # @return [Readers::Base] a reader, which has read nothing yet
      def read(session, **options)
        if session.is_a?(String) || session.is_a?(Pathname)
          session = find(session, env: options.delete(:env) || ENV, homes: options.delete(:homes))
        end
        reader = adapter_class(session.agent).reader_class
        unless reader
          raise UnsupportedFormat,
                "no reader for #{session.agent} yet; Session#fidelity says #{session.fidelity}"
        end

        reader.new(session, **options)
      end

      # @return [Array<Check>] whether the disk agrees with what the adapters claim
      def verify(agent = nil, env: ENV) = (agent ? [agent] : agents).flat_map { |name| adapter(name, env:).verify }

      # @param deep [Boolean] also read each agent's newest sessions
      # @return [Array<Check>] those of {#verify}, then how recently each adapter was verified
      def doctor(agent = nil, env: ENV, today: Date.today, deep: false)
        names = agent ? [agent] : agents
        checks = verify(agent, env:) + names.map { |name| AgeCheck.of(adapter_class(name), today) }
        deep ? checks + names.flat_map { |name| DeepCheck.new(name, env:).checks } : checks
      end

      # @param on_trouble [#call] gets a {Troubles} for what could not be measured; by default, +Kernel#warn+ does
      # @return [Array<Audit::Finding>] the size of each store, and the services that sync it
      def audit(env: ENV, on_trouble: :warn.to_proc)
        adapters = agents.map { |agent| adapter(agent, env:) }
        Audit.new(adapters.map(&:locate), env:, on_trouble:).report.tap do
          unfound = adapters.grep(Adapters::Base).flat_map(&:listing_warnings).uniq
          Troubles.new(unreadable: unfound.size, warnings: unfound).give_to(on_trouble)
        end
      end

      # @return [Adapters::Base] a new instance of the agent's adapter
      # @raise [UnknownAgent]
      def adapter(agent, env: ENV) = adapter_class(agent).new(env:)

      private

      # Nobody else sees this adapter, or its warnings. Version 0.4 also took one that is not an {Adapters::Base}.
      def aloud(adapter) = adapter.is_a?(Adapters::Base) ? adapter.warn_aloud : adapter

      def adapter_class(agent)
        registry.fetch(agent) { raise UnknownAgent, "unknown agent: #{agent.inspect} (known: #{agents.join(", ")})" }
      end

      # What the block lists from each adapter. Copies can be compared only when all have been listed.
      def once_each(adapters)
        listings = adapters.map { |adapter| yield aloud(adapter) }
        listings.one? ? listings.first : Enumerator.new { |yielder| each_fullest(listings, &yielder) }.lazy
      end

      def each_fullest(listings, &)
        found = listings.map { [] }
        failures = listings.zip(found).filter_map do |listing, own|
          listing.each { |session| own << session }
          nil
        rescue UnreadableStore => e
          e.message
        end
        Copies.fullest(found).each(&)
        raise UnreadableStore, failures.join("; ") if failures.any?
      end

      # +yielding+ tells a failure of the listing, which waits until the end, from one in the caller's block.
      def each_in_project(agents, dir, homes)
        failures = agents.filter_map do |agent|
          yielding = false
          once_each(homes.adapters(agent)) { |adapter| adapter.sessions_for_project(dir) }.each do |session|
            yielding = true
            yield session
            yielding = false
          end
          nil
        rescue UnreadableStore => e
          yielding ? raise : e
        end
        raise UnreadableStore, failures.map(&:message).join("; ") if failures.any?
      end
    end
  end
end
