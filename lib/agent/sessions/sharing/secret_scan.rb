# frozen_string_literal: true

module Agent
  module Sessions
    # One scan for secrets. {Sharing#secrets} is the way to make one.
    # @api private
    class SecretScan
      def initialize(progress: nil, **filters)
        @selection = Selection.new(every_copy: true, **filters)
        @by_place = filters.values_at(:project, :here).any?
        @progress = progress || Progress.new
        @audit = Audit.new([], env: @selection.env)
        @synced_to = Hash.new { |known, path| known[path] = @audit.synced_to(path) }
      end

      # Returns the secrets and the troubles met.
      def run
        pairs = Bridge.new(:messages, :subagents).pairs_for(@selection.reaching)
        rows, troubles = Native.secrets(pairs, stores, @by_place, @selection.period.bounds, @progress.native)
        [rows.map { |row| secret(**row) }, @selection.troubles_with(troubles)]
      end

      private

      def stores
        @selection.adapters.filter_map do |name, adapter|
          [name, adapter.native_store] if adapter.is_a?(Adapters::BuiltIn)
        end
      end

      def secret(locations:, **row)
        Secret.new(**row, locations: locations.map { Secret::Location.new(**_1, synced_to: @synced_to[_1[:path]]) })
      end
    end
  end
end
