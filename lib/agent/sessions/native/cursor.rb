# frozen_string_literal: true

module Agent
  module Sessions
    module Native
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
    end
  end
end
