# frozen_string_literal: true

module Agent
  module Sessions
    module Readers
      # Builds nodes from records that name their parents, in any order and without recursion.
      # @api private
      class Tree
        Entry = Struct.new(:id, :node, :parent, :walk)

        def initialize
          @parents = {}
          @by_id = {}
          @entries = []
        end

        # A record with no message still links its children to its own parent.
        def add(id, parent_id, message)
          @parents[id] = parent_id unless id.nil?
          return if message.nil? || @by_id[id]&.node&.message == message

          @entries << (entry = Entry.new(id, Node.new(message:, children: []), (parent_id unless id.nil?)))
          @by_id[id] = entry unless id.nil?
        end

        # Yields the id at which each cycle was cut.
        def roots(&)
          link_entries
          @entries.each { |entry| cut_cycle(entry, &) }
          @entries.each_with_object([]) do |entry, roots|
            (entry.parent ? entry.parent.node.children : roots) << entry.node
          end
        end

        private

        def link_entries = @entries.each { |entry| entry.parent = nearest_message(entry.parent) }

        def nearest_message(id)
          passed = {}
          until id.nil? || @by_id.key?(id) || passed.key?(id)
            passed[id] = true
            id = @parents[id]
          end
          passed.each_key { |link| @parents[link] = (id if @by_id.key?(id)) }
          @by_id[id]
        end

        # Walks up from +start+, marking each entry. To meet the mark of this same walk again is to have found a cycle.
        def cut_cycle(start)
          return if start.walk

          entry = start
          while entry && entry.walk.nil?
            entry.walk = start
            entry = entry.parent
          end
          return unless entry&.walk.equal?(start)

          entry.parent = nil
          yield entry.id
        end
      end
    end
  end
end
