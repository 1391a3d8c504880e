# frozen_string_literal: true

module Agent
  module Sessions
    Troubles = Data.define(:damaged, :unreadable, :warnings)

    # What a query could not read: the number of +damaged+ records, the number of +unreadable+ files and stores,
    # and a line about each, up to a limit.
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

      # @return [Troubles]
      def +(other)
        with(damaged: damaged + other.damaged, unreadable: unreadable + other.unreadable,
             warnings: (warnings + other.warnings).first(Native::MAX_WARNINGS))
      end
    end
  end
end
