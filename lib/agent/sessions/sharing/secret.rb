# frozen_string_literal: true

module Agent
  module Sessions
    Secret = Data.define(:kind, :preview, :origin, :locations)

    # One distinct secret in the stores. It holds a masked +preview+, never the secret.
    #
    # +origin+ is +:typed+ if the person typed it anywhere, else +:tool+ if it is in a tool's input or output,
    # else +:assistant+ or +:other+.
    class Secret
      include JsonShape

      # A file or database that has the secret, +count+ times. The first is at +line+ of a file or in +row+ of a
      # database. +uid+ is +nil+ where no one session owns the record. +synced_to+ names the sync services that
      # would upload the file.
      Location = Data.define(:agent, :uid, :path, :line, :row, :count, :synced_to)

      # @return [Array<String>] every +kind+ that is recognised
      def self.kinds = Native.secret_kinds

      # @return [Integer] how often it occurs in all
      def count = locations.sum(&:count)

      # @return [Boolean] whether any of its files is in a synced folder
      def synced? = locations.any? { |location| location.synced_to.any? }

      private

      def json_fields
        first = locations.first.to_h.except(:count, :synced_to)
        { **to_h.except(:locations), count:, synced: synced?, **first, locations: }
      end
    end
  end
end
