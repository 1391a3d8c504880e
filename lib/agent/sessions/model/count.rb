# frozen_string_literal: true

module Agent
  module Sessions
    # An argument that counts something.
    # @api private
    module Count
      def self.checked(name, value)
        return value if value.is_a?(Integer) && value >= 0

        raise ArgumentError, "#{name} must be a whole number, not #{value.inspect}"
      end
    end
  end
end
