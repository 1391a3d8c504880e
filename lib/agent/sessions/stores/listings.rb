# frozen_string_literal: true

module Agent
  module Sessions
    # The listings of some agents' stores in some homes. One store that fails does not hide the others.
    # @api private
    class Listings
      # Pairs of a name and an adapter, for each store.
      attr_reader :adapters

      def initialize(agents, homes, orphans: false, every_copy: false)
        @agents = agents
        @homes = homes
        @orphans = orphans
        @every_copy = every_copy
        @adapters = new_adapters
        @failures = []
        @listed = []
      end

      # With +project+, only those recorded in it. That takes new adapters,
      # because an adapter keeps only the problems of its last listing.
      def sessions(project = nil)
        (project ? new_adapters : adapters).group_by(&:first).flat_map do |agent, stores|
          found, orphans = stores.map { |_, adapter| list(agent, adapter, project) }.transpose
          next (found + orphans).flatten(1) if @every_copy || stores.one?

          found = Copies.fullest(found)
          ids = found.to_set(&:id)
          found + Copies.fullest(orphans).reject { |orphan| ids.include?(orphan.parent_id) }
        end
      end

      # Sessions of these listings, by the adapter that gave them.
      def by_adapter(sessions)
        givers = {}.compare_by_identity
        @listed.each { |_, adapter, *given| given.flatten(1).each { |session| givers[session] = adapter } }
        sessions.group_by { |session| givers[session] }
      end

      def problems
        warnings = @listed.flat_map do |agent, adapter|
          adapter.listing_warnings.map { |text| Selection::Problem.new(agent, text, false) }
        end
        (@failures + warnings).uniq
      end

      def warn_aloud = @listed.each { |_, adapter| adapter.warn_aloud }

      private

      def new_adapters = @homes.named_adapters(@agents)

      # The sessions and the orphans, as far as they could be listed.
      def list(agent, adapter, project)
        found = []
        orphans = []
        @listed << [agent, adapter, found, orphans]
        (project ? adapter.sessions_for_project(project) : adapter.sessions).each { |session| found << session }
        orphans.concat(orphans_of(adapter, project))
        [found, orphans].each { |sessions| place(sessions, adapter) }
      rescue UnreadableStore, MissingDependency, SystemCallError => e
        @failures << Selection::Problem.new(agent, e.message, true)
        [found, orphans]
      end

      def orphans_of(adapter, project)
        return [] unless @orphans

        adapter.orphans.select { |session| project.nil? || ProjectPath.same?(session.project_path, project) }
      end

      # An adapter with a listing of its own does not say where its sessions are from.
      def place(sessions, adapter)
        return unless sessions.first.is_a?(Session) && sessions.first.found_in.nil? && adapter.is_a?(Adapters::Base)

        Home.of(adapter.environment).then { |home| sessions.each { |session| session.place_in(home) } }
      end
    end
  end
end
