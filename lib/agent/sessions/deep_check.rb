# frozen_string_literal: true

module Agent
  module Sessions
    # Reads an agent's newest sessions, to find out whether its format has moved on.
    # @api private
    class DeepCheck
      NEWEST = 20
      EXAMPLES = 3
      UNKNOWN = /unrecognized .*/

      Outcome = Data.define(:session, :messages, :warnings)

      def initialize(agent, env:)
        @agent = agent
        @selection = Selection.new(agent:, env:)
      end

      def checks
        return [] if @selection.none? || !Sessions.registry[@agent].reader_class

        outcomes = @selection.first(NEWEST).map { |session| read(session) }
        [known_types(outcomes), damage(outcomes), emptiness(outcomes)]
      end

      private

      def read(session)
        reader = Sessions.read(session)
        Outcome.new(session, reader.each_message.count, reader.warnings)
      end

      def known_types(outcomes)
        unknown = outcomes.flat_map(&:warnings).filter_map { |warning| warning.scrub[UNKNOWN] }.tally
        verdict(:drift, "record types are known", outcomes, unknown.map { |what, count| "#{what} (#{count})" })
      end

      def damage(outcomes)
        found = outcomes.flat_map do |outcome|
          outcome.warnings.map(&:scrub).grep_v(UNKNOWN).map { |warning| "#{outcome.session.id}: #{warning}" }
        end
        unread = outcomes.any? { |outcome| outcome.messages.zero? && outcome.warnings.any? }
        verdict(unread ? :fail : :drift, "sessions are undamaged", outcomes, found)
      end

      def emptiness(outcomes)
        empty = outcomes.select { |outcome| outcome.messages.zero? }
        verdict(:drift, "sessions give messages", outcomes, empty.map { |outcome| "none in #{outcome.session.id}" })
      end

      def verdict(status, claim, outcomes, findings)
        more = "; and #{findings.size - EXAMPLES} more" if findings.size > EXAMPLES
        detail = findings.empty? ? "read the newest #{outcomes.size}" : "#{findings.first(EXAMPLES).join("; ")}#{more}"
        Check.new(agent: @agent, status: findings.empty? ? :pass : status, claim:, detail:)
      end
    end
  end
end
