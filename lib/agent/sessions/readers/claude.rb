# frozen_string_literal: true

module Agent
  module Sessions
    module Readers
      # Claude Code. One response is written as several messages, each with the usage so far.
      class Claude < Base
        include BuiltIn
        include Vocabulary::Claude

        # The largest file that replaces a pointer to a tool's output.
        MAX_SPILL_BYTES = Native::MAX_SPILL_BYTES

        built_in :claude

        # @param resolve_spills [Boolean] replace a pointer to a large tool output with that output
        def initialize(session, resolve_spills: true, include_events: false)
          super(session, include_events:)
          @resolve_spills = resolve_spills
        end

        # @return [Boolean] always
        def round_trips_recorded? = true

        # Where tool results split a response, each later piece has only the tokens that the earlier ones did not.
        # @yieldparam round_trip [RoundTrip]
        # @return [Enumerator, nil]
        def each_round_trip
          return super unless block_given?

          reported = {}
          super do |trip|
            id = round_trip_id(trip.messages.first) if trip.usage
            earlier = reported[id]
            reported[id] = largest([earlier, trip.usage].compact) if id
            yield earlier ? trip.with(usage: gain(trip.usage, earlier)) : trip
          end
        end

        private

        def options = super.merge(resolve_spills: @resolve_spills)
        def message_flags = @resolve_spills ? [*super, :spills] : super
        def round_trip_id(message) = message.raw_at("message", "id")
        def usage_for(messages) = largest(messages.filter_map(&:usage))
        def largest(usages) = usages.reverse.max_by { |usage| usage.deconstruct.compact.sum }

        def gain(usage, earlier)
          gains = usage.deconstruct.zip(earlier.deconstruct).map { |now, before| [now - before.to_i, 0].max if now }
          Usage.new(*gains) if gains.compact.any?(&:positive?)
        end
      end
    end
  end
end
