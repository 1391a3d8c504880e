# frozen_string_literal: true

module Agent
  module Sessions
    module Native
      # The cell in a message's +raw+ slot. It stands for its Hash wherever +Data+ itself looks at the slot.
      class Raw
        def self._load(dumped) = Marshal.load(dumped) # rubocop:disable Security/MarshalLoad -- inside a Marshal.load already

        def _dump(_depth) = Marshal.dump(to_hash)
        def ==(other) = to_hash == Hash.try_convert(other)
        def eql?(other) = to_hash.eql?(Hash.try_convert(other))
        def hash = to_hash.hash
        def inspect = to_hash.inspect

        # +Ractor.make_shareable+ freezes what it can reach, so the Hash has to exist by then.
        def freeze
          to_hash
          super
        end
      end
    end
  end
end
