# frozen_string_literal: true

module Agent
  module Sessions
    Match = Data.define(:session, :at, :role, :place, :excerpt, :highlight)

    # One message that a search found. +place+ is which of {Search::PLACES} the text is in, +excerpt+ is one line
    # around the first match, and +highlight+ is the Range of that match's characters in it.
    class Match
      # @return [String] that of the session, which may be a subagent
      def uid = session.uid
    end
  end
end
