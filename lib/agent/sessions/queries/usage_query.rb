# frozen_string_literal: true

module Agent
  module Sessions
    # One count of tokens. {Queries#usage} is the way to make one.
    class UsageQuery
      # What totals can be grouped by. Days and months are in the local zone.
      KEYS = %i[agent project model day month session].freeze

      # @raise [ArgumentError] for a key that is not one of {KEYS}
      def initialize(selection, by:, progress: nil)
        @selection = selection
        @by = Array(by).map(&:to_sym).uniq
        @progress = progress || Progress.new
        return if @by.any? && (@by - KEYS).empty?

        raise ArgumentError, "cannot group by #{(@by - KEYS).first || "nothing"} (use #{KEYS.join(", ")})"
      end

      # Every session of the agents is read, whatever the filters: the original of a copy may be anywhere.
      # @return [UsageReport]
      def report
        sessions = @selection.everywhere.reverse
        found = Native.usage(Bridge.new(:requests, :subagents).pairs_for(sessions), chosen(sessions), @by,
                             @selection.period.bounds, @progress.native)
        UsageReport.new(by: @by, rows: found[:rows].map { |row| row_for(*row) }, **found.slice(:sessions, :copies),
                        without_tokens: found[:without_tokens].to_h { |agent, *counts| [agent.to_sym, counts] },
                        troubles: @selection.troubles_with(found[:troubles]))
      end

      private

      def chosen(sessions)
        return sessions.map { true } if @selection.in_place.equal?(@selection.everywhere)

        wanted = @selection.in_place.to_h { |session| [[session.uid, session.path], true] }
        sessions.map { |session| wanted.key?([session.uid, session.path]) }
      end

      def row_for(values, sessions, usage) = UsageReport::Row.new(group: @by.zip(values).to_h, sessions:, usage:)
    end
  end
end
