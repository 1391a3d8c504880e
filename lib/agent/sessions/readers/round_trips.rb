# frozen_string_literal: true

module Agent
  module Sessions
    module Readers
      # Groups adjacent messages that are one response. The rules are the extension's, for every reader.
      module RoundTrips
        # @return [Boolean] whether the log says which messages belong together
        def round_trips_recorded? = false

        # @return [Array<RoundTrip>]
        def round_trips = each_round_trip.to_a

        # Yields each round trip as soon as the next has begun. Where tool results split one of Claude's responses,
        # each later piece has only the tokens that the earlier ones did not.
        # @yieldparam round_trip [RoundTrip]
        # @return [Enumerator, nil]
        def each_round_trip
          return enum_for(:each_round_trip) unless block_given?

          index = 0
          each_run do |messages, (recorded, usage)|
            usage = messages[usage].usage if usage.is_a?(Integer)
            yield RoundTrip.new(index: index += 1, messages:, usage:, recorded:)
          end
          nil
        end

        private

        def round_trip_id_for(_record) = nil
        def round_trip_id(message) = round_trip_id_for(message.raw)
        def usage_grows? = false

        def each_run
          grouping = Native::RoundTrips.new(usage_grows?)
          run = []
          each_message do |message|
            ended = grouping.add(round_trip_id(message) || nil, message.usage, answers_a_tool?(message))
            yield run.slice!(0..), noting_warnings(grouping, ended) if ended
            run << message
          end
          yield run, noting_warnings(grouping, grouping.finish) if run.any?
        end

        def noting_warnings(grouping, ended) = ended.tap { grouping.take_warnings.each { |warning| note(warning) } }

        def answers_a_tool?(message) = message.parts.any? { |part| part.type == :tool_result }
      end
    end
  end
end
