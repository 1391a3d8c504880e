# frozen_string_literal: true

module Agent
  module Sessions
    Match = Data.define(:session, :at, :role, :place, :excerpt, :highlight)

    # One message that a search found. +place+ is which of {Search::PLACES} the text is in, +excerpt+ is one line
    # around the first match, and +highlight+ is the Range of that match's characters in it.
    #
    # The index and the neighbours are {Marks}.
    class Match
      include JsonShape
      include Marks

      def initialize(session:, at:, role:, place:, excerpt:, highlight:, index: nil, before: nil, after: nil)
        @index = index
        # A search may make a great many, and each variable of a Data is slow to set.
        @before = before if before
        @after = after if after
        super(session:, at:, role:, place:, excerpt:, highlight:)
      end

      # Unless the search was +indexed+, the first use reads the session again.
      # @return [Integer, nil] the message's place in {Readers::Base#messages}; +nil+ if the log has lost it since
      def index = @index.respond_to?(:value) ? @index.value : @index

      # @return [String] that of the session, which may be a subagent
      def uid = session.uid

      # @return [Array<Match>] with +context:+, the beginnings of the messages before it, in order
      def before = @before || []

      # @return [Array<Match>] the same for those after it
      def after = @after || []

      # Its JSON without that of its session.
      # @api private
      def quote = { at:, role:, excerpt:, index:, place: }

      private

      def marks = { index:, before: @before, after: @after }

      def json_fields
        sides = marks.except(:index).compact.transform_values { |side| side.map(&:quote) }
        { uid:, agent: session.agent, path: session.path, project_path: session.project_path, **quote, **sides }
      end
    end
  end
end
