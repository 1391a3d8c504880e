# frozen_string_literal: true

module Agent
  module Sessions
    Update = Data.define(:messages, :cursor, :reset)

    # What {Readers::Following#read_from} gives: the +messages+ that are new, and the +cursor+ to pass next time.
    class Update
      include JsonShape

      # @return [Boolean] whether the messages that were given before no longer hold, so that these are from the start
      def reset? = reset
    end
  end
end
