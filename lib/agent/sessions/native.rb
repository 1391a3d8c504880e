# frozen_string_literal: true

# A precompiled gem has a library for each Ruby. One built at install time may be outside lib/.
versioned = File.join(__dir__, RUBY_VERSION[/\d+\.\d+/], "agent_sessions")
precompiled = %w[so bundle].any? { |suffix| File.exist?("#{versioned}.#{suffix}") }
require precompiled ? versioned : "agent/sessions/agent_sessions"

module Agent
  module Sessions
    # The extension. Nothing in it is public.
    # @api private
    module Native
      BUILT_IN = Hash.new { |known, name| known[name] = BuiltIn.named(name) }

      # A read in progress.
      class Cursor
        def each(&block) = each_batch { |facts, _| facts.each(&block) }

        # Yields facts and whether they are all messages, and closes the file however the block ends.
        def each_batch
          while (batch = next_batch)
            yield(*batch)
          end
        ensure
          close
        end
      end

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
