# frozen_string_literal: true

module Agent
  module Sessions
    # Names a class for each built-in agent, in the module that it extends.
    #
    # A program written for version 0.4 may define its own <tt>Adapters::Goose</tt>, and must not reopen ours by that.
    # So the later agents' classes are in +Added+, and answer to their short names only while those are free.
    # @api private
    module AgentClasses
      OF_VERSION_0_4 = 11

      def const_missing(name) = self::Added.const_defined?(name, false) ? self::Added.const_get(name, false) : super

      private

      # Gives the block's classes by agent.
      def define_classes
        added = const_set(:Added, Module.new)
        Native::BUILT_IN.each_value.with_index.to_h do |agent, place|
          [agent.name, (place < OF_VERSION_0_4 ? self : added).const_set(agent.class_name, yield(agent))]
        end
      end
    end
  end
end
