# frozen_string_literal: true

module Agent
  module Sessions
    EnvOverride = Data.define(:name, :value)

    # A variable that moves a store, and its value as given.
    class EnvOverride
      # @return [Boolean]
      def active? = !value.to_s.empty?
    end
  end
end
