# frozen_string_literal: true

module Agent
  module Sessions
    module Native
      # What the sessions of one listing share. A copy of a session, by Marshal or YAML, starts afresh.
      class ListingState
        def self._load(_dumped) = new(true)

        def _dump(_depth) = ""
        def encode_with(coder) = coder.represent_object(nil, nil)

        private

        def warn_of(text) = Troubles.new(unreadable: 1, warnings: [text]).warn
      end
    end
  end
end
