# frozen_string_literal: true

module Agent
  module Sessions
    # Chooses one copy of each session that is in several homes.
    # @api private
    module Copies
      # A shorter id may be a mere number, which another machine gives to another session.
      UNIQUE_ID_LENGTH = 20

      class << self
        # +listings+ has the sessions of each store of one agent. Of equal copies, the first store's is taken.
        def fullest(listings)
          listings = listings.reject(&:empty?)
          return listings.first || [] if listings.size < 2

          groups = grouped(listings)
          counts = message_counts(groups.reject { |copies| alike?(copies) }.flatten)
          groups.map { |copies| copies.max_by.with_index { |copy, place| [*counts[copy], -place] } }
        end

        private

        def grouped(listings)
          namesakes = listings.flat_map { |own| own.map(&:id).tally.select { |_, count| count > 1 }.keys }.to_set
          listings.flatten.group_by { |session| identity(session, namesakes) }.values
        end

        # One store can have an id in two projects' folders.
        def identity(session, namesakes)
          is_short = session.id.to_s.size < UNIQUE_ID_LENGTH
          [session.id, (File.basename(File.dirname(session.path)) if namesakes.include?(session.id)),
           (origin(session) if is_short)]
        end

        # What tells apart two sessions with the same short id. Another gem's adapter usually gives a file's creation
        # time as the start, which a copy does not keep, so there the project is used.
        def origin(session) = Native::BUILT_IN.key?(session.agent) ? session.listed_start&.to_i : session.project_path

        # Whether any of the copies will do. Rows that an archive has put aside may differ and yet have the same time.
        def alike?(copies)
          copies.one? || (copies.uniq { |copy| copy.bytes || copy.updated_at }.one? &&
            copies.none? { |copy| copy.bytes.nil? && copy.path.b.include?("/#{Home::OWN_FOLDER}/") })
        end

        # Sizes cannot rank copies: a log may be compressed, and rows have none.
        def message_counts(sessions)
          counts = Native.count_messages(Bridge.new(:messages, :subagents).pairs_for(sessions))
          sessions.zip(counts).each_with_object({}.compare_by_identity) do |(session, count), all|
            all[session] = [count, session.updated_at.to_i]
          end
        end
      end
    end
  end
end
