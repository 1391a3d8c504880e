# frozen_string_literal: true

module Agent
  module Sessions
    Store = Data.define(:agent, :label, :documented, :verified_on, :effective, :layers, :env_overrides, :retention,
                        :retention_source, :warnings)

    # Where one agent keeps its logs. +effective+ is the layer that sessions come from, and +retention+ is in days.
    class Store
      include JsonShape

      # @return [Boolean] whether the agent's makers document the layout fully
      def documented? = documented == true

      # @return [Boolean] whether any layer exists now
      def installed? = layers.any?(&:exists?)

      # @return [Symbol] the format of the effective layer
      def format = effective.format
    end
  end
end
