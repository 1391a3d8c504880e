# frozen_string_literal: true

module Agent
  module Sessions
    module Readers
      # Makes a reader of an agent in the extension.
      # A subclass can override the public methods; the private hooks are not used.
      module BuiltIn
        # @api private
        module ClassMethods
          # Set on the built-in class alone, since a subclass may read differently.
          attr_reader :native

          private

          def built_in(name)
            native = @native = Native::BUILT_IN[name]
            private(define_method(:native) { native })
          end
        end

        # @api private
        def self.included(reader) = reader.extend(ClassMethods)

        # (see Base#each_message)
        def each_message(&block)
          return enum_for(:each_message) unless block

          withdrawing_unfinished { consume(native.open(session, message_flags), &block) }
        end

        # (see Base#compactions)
        def compactions = [].tap { |found| consume(native.open(session, [:compactions])) { |fact| found << fact } }

        # (see Base#usage)
        def usage = spent.first

        # (see Base#models)
        def models = spent.last.then { |billed| billed.empty? ? super() : billed }

        # (see Base#subagents)
        def subagents = native.subagents(session, true).map { |child| self.class.new(child, **options) }

        # (see Base#branching?)
        def branching? = native.branching?(session)

        # (see Base#title)
        def title = native.title(session)

        # (see Base#parent_id)
        def parent_id = native.parent_id(session)

        # (see Base#resume_command)
        def resume_command = native.resume_command(session)

        private

        def options = { include_events: }
        def message_flags = include_events ? %i[messages events] : %i[messages]
        def round_trip_id(_message) = nil

        def spent
          usage, models, warnings, dropped = native.spent(session)
          warn_of_pass(warnings)
          drop_warnings(dropped)
          [usage, models]
        end

        def metadata
          fields, warnings = native.metadata(session)
          warn_of_pass(warnings)
          fields
        end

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
