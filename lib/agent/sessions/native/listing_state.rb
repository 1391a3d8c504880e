# frozen_string_literal: true

module Agent
  module Sessions
    module Native
      # What the sessions of one listing share. A copy of a session, by Marshal or YAML, starts afresh.
      class ListingState
        def self._load(dumped) = new(true).tap { _1.home = Home.new(*JSON.parse(dumped)) unless dumped.empty? }

        # The {Home} that was listed; +nil+ for a loose log.
        attr_accessor :home
        # The class and the environment of the adapter that listed, which unlike it can be frozen; +nil+ in a copy.
        attr_accessor :lister

        def _dump(_depth) = home ? JSON.generate(JsonShape.plain(home.deconstruct)) : ""
        def encode_with(coder) = coder.represent_object(nil, nil)

        private

        def warn_of(text) = Troubles.new(unreadable: 1, warnings: [text]).warn
      end
    end
  end
end
