# frozen_string_literal: true

module Agent
  module Sessions
    module Readers
      # Groups adjacent messages that are one response.
      module RoundTrips
        # @return [Boolean] whether the log says which messages belong together
        def round_trips_recorded? = false

        # @return [Array<RoundTrip>]
        def round_trips = each_round_trip.to_a

        # Yields each round trip as soon as the next has begun.
        # @yieldparam round_trip [RoundTrip]
        # @return [Enumerator, nil]
        def each_round_trip
          return enum_for(:each_round_trip) unless block_given?

          index = 0
          each_run { |id, messages| yield build_round_trip(index += 1, messages, id) }
          nil
        end

        private

        def round_trip_id_for(_record) = nil
        def round_trip_id(message) = round_trip_id_for(message.raw)

        def each_run
          id = run = nil
          answers = 0
          answers_at_close = {}
          each_message do |message|
            next_id = round_trip_id(message)
            unless next_id && next_id == id
              yield id, run if run
              answers_at_close[id] = answers if id
              warn_of_return(next_id) if answers_at_close[next_id] == answers
              id = next_id
              run = []
            end
            run << message
            answers += 1 if answers_a_tool?(message)
          end
          yield id, run if run
        end

        def warn_of_return(id)
          warn_about("round-trip id #{id} reappears after its run closed with no tool answered in between; " \
                     "grouped as a new round trip")
        end

        def answers_a_tool?(message) = message.parts.any? { |part| part.type == :tool_result }

        def build_round_trip(index, messages, id)
          RoundTrip.new(index:, messages:, usage: usage_for(messages), recorded: !id.nil?)
        end

        def usage_for(messages)
          usages = messages.filter_map(&:usage)
          warn_about("round trip records disagree on usage; reporting the first") if usages.uniq.size > 1
          usages.first
        end
      end
    end
  end
end
