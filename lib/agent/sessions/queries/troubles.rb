# frozen_string_literal: true

module Agent
  module Sessions
    Troubles = Data.define(:damaged, :unreadable, :warnings)

    # What a query could not read: the number of +damaged+ records, the number of +unreadable+ files and stores,
    # and a line about each, up to a limit. The lines about what was unreadable come first.
    class Troubles
      # @param problems [Array<Selection::Problem>]
      # @return [Troubles]
      def self.of(problems)
        new(unreadable: problems.size, warnings: problems.map { |problem| "#{problem.agent}: #{problem.message}" })
      end

      def initialize(damaged: 0, unreadable: 0, warnings: [])
        super
      end

      # @return [Boolean]
      def any? = damaged.positive? || unreadable.positive?

      # Gives each line to +Kernel#warn+.
      def warn = warnings.each { |text| Kernel.warn("agent_sessions: #{text.inspect}") }

      # Calls +handler+ if there is anything to tell.
      # @api private
      def give_to(handler) = (handler.call(self) if any?)

      # Without the files whose +messages+ have been told already, perhaps for another session.
      # @api private
      def without(messages)
        told = warnings.first(unreadable).select { |line| messages.include?(line.split(": ", 2).last) }
        with(unreadable: unreadable - told.size, warnings: warnings - told)
      end

      # @return [Troubles]
      def +(other)
        ordered = unreadable_and_damaged.zip(other.unreadable_and_damaged).flatten
        with(damaged: damaged + other.damaged, unreadable: unreadable + other.unreadable,
             warnings: ordered.first(Native::MAX_WARNINGS))
      end

      protected

      def unreadable_and_damaged = [warnings.first(unreadable), warnings.drop(unreadable)]
    end
  end
end
