# frozen_string_literal: true

module Agent
  module Sessions
    # Measures stores, and finds those that a sync service would upload.
    class Audit
      include HomeExpansion

      # The folders of each sync service.
      SYNC_ROOTS = {
        dropbox: ["~/Dropbox"], icloud: ["~/Library/Mobile Documents"], cloud_storage: ["~/Library/CloudStorage"],
        onedrive: ["~/OneDrive"], google_drive: ["~/Google Drive"]
      }.freeze

      # One layer that exists, its size, and the services that sync it.
      Finding = Data.define(:agent, :kind, :path, :bytes, :synced_to).include(JsonShape)

      # @param stores [Array<Store>]
      # @param env [#[]] supplies +HOME+
      # @param on_trouble [#call] gets a {Troubles} for what could not be measured
      def initialize(stores, env: ENV, on_trouble: :warn.to_proc)
        @stores = stores
        @env = env
        @on_trouble = on_trouble
      end

      # @return [Array<Finding>]
      def report
        @stores.flat_map do |store|
          store.layers.filter_map do |layer|
            # Measuring comes first: a layer in a closed folder seems not to exist.
            bytes = size(layer.path)
            next unless layer.exists?

            Finding.new(store.agent, layer.kind, layer.path, bytes, synced_to(layer.path))
          end
        end
      end

      # @return [Array<Symbol>] the services whose folders hold +path+, through any links
      def synced_to(path)
        real = real_path(path) or return []
        sync_roots.select { |_, roots| roots.any? { |root| real.start_with?(root) } }.keys
      end

      private

      def size(path)
        bytes, troubles = Native.disk_size(path)
        Troubles.new(**troubles).give_to(@on_trouble)
        bytes
      end

      def sync_roots
        @sync_roots ||= SYNC_ROOTS.transform_values { |roots| roots.filter_map { |root| real_path(expand(root)) } }
      rescue HomeNotResolvable
        {}
      end

      def real_path(path)
        File.join(File.realpath(path).b, "")
      rescue SystemCallError
        nil
      end
    end
  end
end
