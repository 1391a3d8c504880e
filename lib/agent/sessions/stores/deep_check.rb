# frozen_string_literal: true

module Agent
  module Sessions
    # Reads an agent's newest sessions, to find out whether its format has moved on.
    # @api private
    class DeepCheck
      NEWEST = 20
      EXAMPLES = 3
      # A chat that was opened and never used is smaller than this.
      UNUSED_BYTES = 4096

      Outcome = Data.define(:session, :messages, :unrecognized, :damage)

      def initialize(agent, env:)
        @agent = agent
        @selection = Selection.new(agent:, env:, homes: false)
      end

      def checks
        return [] if @selection.none? || !Sessions.registry[@agent].reader_class

        outcomes = @selection.first(NEWEST).map { |session| read(session) }
        [known_types(outcomes), damage(outcomes), emptiness(outcomes)]
      end

      private

      def read(session)
        reader = Sessions.read(session)
        Outcome.new(session, reader.each_message.count,
                    *reader.diagnostics.partition { |diagnostic| diagnostic.kind == :unrecognized })
      end

      def known_types(outcomes)
        unknown = outcomes.flat_map(&:unrecognized).map { |found| (found.cause || found.text).scrub }.tally
        verdict(:drift, "record types are known", outcomes, unknown.map { |what, count| "#{what} (#{count})" })
      end

      def damage(outcomes)
        found = outcomes.flat_map do |outcome|
          outcome.damage.map { |diagnostic| "#{outcome.session.id}: #{diagnostic.text.scrub}" }
        end
        status = outcomes.any? { |outcome| unread?(outcome) } ? :fail : :drift
        verdict(status, "sessions are undamaged", outcomes, found)
      end

      def unread?(outcome)
        outcome.damage.any? { |diagnostic| outcome.messages.zero? || diagnostic.kind == :unreadable }
      end

      def emptiness(outcomes)
        empty = outcomes.select { |outcome| outcome.messages.zero? }
        empty.reject! { |outcome| unused?(outcome.session) } if empty.size < outcomes.size
        verdict(:drift, "sessions give messages", outcomes, empty.map { |outcome| "none in #{outcome.session.id}" })
      end

      def unused?(session) = session.bytes.to_i < UNUSED_BYTES && session.title.nil?

      def verdict(status, claim, outcomes, findings)
        more = "; and #{findings.size - EXAMPLES} more" if findings.size > EXAMPLES
        detail = findings.empty? ? "read the newest #{outcomes.size}" : "#{findings.first(EXAMPLES).join("; ")}#{more}"
        Check.new(agent: @agent, status: findings.empty? ? :pass : status, claim:, detail:)
      end
    end
  end
end
