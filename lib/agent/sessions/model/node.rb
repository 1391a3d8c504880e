# frozen_string_literal: true

module Agent
  module Sessions
    Node = Data.define(:message, :children)

    # A message in a session's tree. A tree can be as deep as the session is long, so nothing here recurses through one.
    class Node
      INSPECTED_LEVELS = 3
      private_constant :INSPECTED_LEVELS

      # @return [Boolean]
      def ==(other) = same_tree?(other, :==)

      # @return [Boolean]
      def eql?(other) = same_tree?(other, :eql?)

      # @return [Integer] from the message alone, which equal trees share
      def hash = [self.class, message].hash

      # @return [String] with the descendants beyond a few levels left out
      def inspect = outline(INSPECTED_LEVELS)
      alias to_s inspect

      # @api private
      def pretty_print(printer) = printer.text(inspect)

      protected

      def outline(levels)
        below = branching? ? outlines(levels) : children.inspect
        "#<data #{self.class.name} message=#{message.inspect}, children=#{below}>"
      end

      def branching? = children.is_a?(Array) && children.any? && children.all?(Node)

      private

      def outlines(levels)
        levels.zero? ? "[...]" : "[#{children.map { |child| child.outline(levels - 1) }.join(", ")}]"
      end

      def same_tree?(other, comparison)
        pending = [[self, other]]
        until pending.empty?
          own, theirs = pending.pop
          return false unless theirs.instance_of?(own.class) && own.message.public_send(comparison, theirs.message)

          paired = own.branching? && theirs.branching? && own.children.size == theirs.children.size
          return false unless paired || own.children.public_send(comparison, theirs.children)

          pending.concat(own.children.zip(theirs.children)) if paired
        end
        true
      end
    end
  end
end
