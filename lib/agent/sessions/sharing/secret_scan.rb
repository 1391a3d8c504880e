# frozen_string_literal: true

module Agent
  module Sessions
    # One scan for secrets. {Sharing#secrets} is the way to make one.
    # @api private
    class SecretScan
      def initialize(progress: nil, **filters)
        @selection = Selection.new(**filters)
        @by_place = filters.values_at(:project, :here).any?
        @progress = progress || Progress.new
        @audit = Audit.new([], env: @selection.env)
        @synced_to = Hash.new { |known, path| known[path] = @audit.synced_to(path) }
      end

      # Returns the secrets and the troubles met.
      def run
        rows, troubles = Native.secrets(Bridge.new(:messages, :subagents).pairs_for(sessions), stores, @by_place,
                                        @selection.period.bounds.any?, @progress.native)
        [rows.map { |row| secret(**row) }, @selection.troubles_with(troubles)]
      end

      private

      # Many records have no time, so a session that overlaps the period is scanned whole.
      def sessions
        @selection.reaching.select do |session|
          start = session.started_at
          finish = @selection.period.bounds.last
          finish.nil? || start.nil? || [start, session.updated_at].min < finish
        end
      end

      def stores
        @selection.agents.filter_map do |name|
          adapter = Sessions.adapter(name, env: @selection.env)
          [name, adapter.native_store] if adapter.is_a?(Adapters::BuiltIn)
        end
      end

      def secret(locations:, **row)
        Secret.new(**row, locations: locations.map { Secret::Location.new(**_1, synced_to: @synced_to[_1[:path]]) })
      end
    end
  end
end
