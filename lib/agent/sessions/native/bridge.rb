# frozen_string_literal: true

module Agent
  module Sessions
    # Hands sessions to the extension's queries. One that a built-in reader reads goes as it is;
    # any other is read here, through its Ruby reader, and goes as a recording of the same facts.
    # @api private
    class Bridge
      NOTHING = { messages: [], requests: [], subagents: [], diagnostics: [] }.freeze

      # A session as +reader+ gives its messages. Whatever the reader raises is raised.
      def self.pair_of_messages(reader)
        reader.session.project_path
        [reader.session, { **NOTHING, messages: reader.messages, based_on: based_on(reader) }]
      end

      # The built-in agent whose reader this one is a subclass of.
      def self.based_on(reader) = (reader.class.based_on if reader.class.respond_to?(:based_on))

      # @param wanted [Array<Symbol>] what to record: +:messages+, +:requests+, +:title+, +:subagents+
      def initialize(*wanted)
        @wanted = wanted
        @natives = Hash.new { |known, agent| known[agent] = native_of(Sessions.registry[agent]) }
      end

      def native?(session) = !@natives[session.agent].nil?

      # What the extension takes for a session.
      def pair_for(session) = [session, @natives[session.agent] || recording(session) { Sessions.read(session) }]

      def pairs_for(sessions) = sessions.map { |session| pair_for(session) }

      private

      def native_of(adapter)
        own = adapter.native if adapter.is_a?(Class) && adapter <= Adapters::BuiltIn
        own || adapter&.reader_class&.then { |reader| reader.native if reader.respond_to?(:native) }
      end

      # A third-party reader that raises must not cost the answer for the other sessions.
      def recording(session)
        recorded = NOTHING.dup
        fill(recorded, yield)
        session.project_path
        recorded
      rescue UnsupportedFormat
        recorded
      rescue StandardError => e
        failure = Diagnostic.new(:unreadable, "#{session.path} could not be read (#{e.class}: #{e.message})", nil)
        recorded.merge(diagnostics: [*recorded[:diagnostics], failure])
      end

      def fill(recorded, reader)
        recorded[:based_on] = Bridge.based_on(reader)
        recorded[:messages] = reader.messages if @wanted.include?(:messages)
        recorded[:requests] = requests(reader) if @wanted.include?(:requests)
        recorded.update(title: reader.title, branch: reader.branch) if @wanted.include?(:title)
        recorded[:diagnostics] = reader.diagnostics
        return unless @wanted.include?(:subagents)

        recorded[:subagents] = reader.subagents.map { |child| [child.session, recording(child.session) { child }] }
      end

      # The reader's total is the authority. It is split by time and model only where the pieces add up to it.
      def requests(reader)
        total = reader.usage
        trips = reader.round_trips
        splits = [trips, trips.flat_map(&:messages)].map { |pieces| pieces.select(&:usage) }
        pieces = splits.find { |split| total.nil? || adds_up?(split, total) }
        return [[nil, only_model(trips), total, true]] unless pieces

        pieces.map { |piece| [piece.at, piece.model, piece.usage, false] }
      end

      def adds_up?(pieces, total)
        sums = [pieces.sum(Usage.new, &:usage), total]
        sums.map { |usage| usage.with(cost: usage.cost&.round(9)) }.reduce(:==)
      end

      def only_model(trips) = trips.filter_map(&:model).uniq.then { |models| models.first if models.one? }
    end
  end
end
