# frozen_string_literal: true

module Agent
  module Sessions
    ArchiveReport = Data.define(:path, :copies, :unchanged, :synced_to, :troubles)

    # How a run of {Queries#archive} went: a {Copy} for each session that was new or had changed, the number of the
    # +unchanged+ ones, the services that sync the archive's folder, and the {Troubles} met.
    class ArchiveReport
      include JsonShape

      Copy = Data.define(:session, :files, :rows, :bytes, :earlier)

      # What was copied of one session. +earlier+ is the home in which its former state was kept, if the source had
      # lost any of that.
      class Copy
        include JsonShape

        private

        def json_fields = { uid: session.uid, agent: session.agent, path: session.path, **to_h.except(:session) }
      end

      # @return [Integer] the size of all that was copied
      def bytes = copies.sum(&:bytes)

      private

      def json_fields = copies
    end
  end
end
