# frozen_string_literal: true

module Agent
  module Sessions
    module Readers
      # Makes a reader of an agent in the extension.
      # A subclass can override the public methods; the private hooks are not used.
      module BuiltIn
        # @api private
        def self.reader_for(agent)
          declared = agent.declaration.slice(:partial, :response_id).freeze
          Class.new(Base) do |reader|
            include BuiltIn

            # Only the built-in class itself has one, since a subclass may read differently.
            define_singleton_method(:native) { agent if equal?(reader) }
            define_singleton_method(:based_on) { agent }
            define_method(:native) { agent }
            define_method(:declared) { declared }
            %i[native declared].each { |name| private name }
          end
        end

        # (see Base#partial?)
        def partial? = declared[:partial]

        # (see RoundTrips#round_trips_recorded?)
        def round_trips_recorded? = usage_grows?

        # (see Base#each_message)
        def each_message(tools: true, &block)
          return messages_to_come(tools) unless block

          flags = tools ? message_flags : [*message_flags, :without_tools]
          withdrawing_unfinished { consume(native.open(session, flags), &block) }
        end

        # (see Turns#prompts)
        def prompts
          return super unless method(:each_message).owner == BuiltIn

          rows = nil
          withdrawing_unfinished { rows = answer_of(native.prompts(session, include_events)) }
          rows.map { |row| Prompt.new(session, *row) }
        end

        # (see Base#compactions)
        def compactions = [].tap { |found| consume(native.open(session, [:compactions])) { |fact| found << fact } }

        # (see Base#usage)
        def usage = usage_and_models.first

        # (see Base#models)
        def models = usage_and_models.last.then { |billed| billed.empty? ? super() : billed }

        # (see Base#subagents)
        def subagents = answer_of(native.subagents(session)).map { |child| self.class.new(child, **options) }

        # (see Base#branching?)
        def branching? = native.branching?(session)

        # (see Base#title)
        def title = native.title(session)

        # (see Base#parent_id)
        def parent_id = native.parent_id(session)

        # (see Base#branch)
        def branch = native.branch(session)

        # (see Base#agent_version)
        def agent_version = native.agent_version(session)

        # (see Base#resume_command)
        def resume_command = native.resume_command(session)

        # (see Base#time_span)
        def time_span = native.time_span(session)

        # (see Following#tail_source)
        # @api private
        def tail_source
          return super unless method(:each_message).owner == BuiltIn

          { **super, native:, spills: message_flags.include?(:spills) }
        end

        private

        def options = { include_events: }
        def message_flags = include_events ? %i[messages spills events] : %i[messages spills]
        def usage_grows? = declared[:response_id].any?
        def round_trip_id(message) = (message.raw_at(*declared[:response_id]) if usage_grows?)

        # A subclass that gives other messages has other calls.
        def open_calls
          return super unless method(:each_message).owner == BuiltIn

          Native::SessionCalls.new([session, native], include_events, message_flags.include?(:spills))
        end

        def usage_and_models = answer_of(native.usage(session))
        def metadata = answer_of(native.metadata(session))

        # A link comes just before its message.
        def each_link
          link = nil
          consume(native.open(session, [*message_flags, :links])) do |fact|
            if fact.is_a?(Message)
              yield link&.at(1), link&.at(2), fact
              link = nil
            else
              fact.last ? link = fact : yield(fact[1], fact[2], nil)
            end
          end
        end
      end
    end
  end
end
