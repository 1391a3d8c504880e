# frozen_string_literal: true

module Agent
  module Sessions
    # For a +Data+ that has more than its members, which cannot change once it is released. Its +initialize+ takes
    # its +marks+ as further keywords. +==+ and +to_h+ leave them out, and a copy keeps them.
    module Marks
      # @return [self] a copy, with some members or marks changed
      def with(**changes) = changes.empty? ? self : self.class.new(**marshal_dump, **changes)

      # @api private
      def marshal_dump = { **to_h, **marks }

      # @api private
      def marshal_load(dumped) = initialize(**dumped)
    end
  end
end
