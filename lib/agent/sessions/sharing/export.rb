# frozen_string_literal: true

module Agent
  module Sessions
    # One session as a document, or many as rows. {Sharing#export} is the usual way to make one.
    class Export
      # The formats, by the file extensions that stand for them.
      EXTENSIONS = { ".md" => :markdown, ".markdown" => :markdown, ".html" => :html, ".htm" => :html,
                     ".json" => :json, ".jsonl" => :jsonl, ".ndjson" => :jsonl }.freeze
      # What an export can be written as.
      FORMATS = EXTENSIONS.values.uniq.freeze
      # The options that are on or off, with their defaults.
      SWITCHES = { redact: true, anonymize: false, thinking: false, subagents: false, images: false,
                   context: false, tools: true }.freeze

      # How an export went: the number of distinct values hidden, by kind, and the {Troubles} met while reading.
      Report = Data.define(:redactions, :troubles)

      # @param session [Session, Array<Session>] several can be written only as +:json+ or +:jsonl+
      # @param format [Symbol] one of {FORMATS}
      # @param patterns [Array<String, Regexp>] more to hide; run by Rust's +regex+, which has no look-around
      # @param env [#[]] supplies the +HOME+ that +anonymize+ hides, beside the one in the log
      # @param last [Integer, nil] only the last so many turns of the session itself
      # @param prices [Prices, Hash, String, Pathname, nil] for the estimate in HTML; see {Prices#initialize}
      # @param switches [Hash{Symbol => Boolean}] see {Sharing#export}
      # @raise [UnsupportedFormat] if the agent has no reader
      def initialize(session, format: :markdown, patterns: [], env: ENV, last: nil, prices: nil, **switches)
        unknown = switches.keys - SWITCHES.keys
        raise ArgumentError, "unknown keyword: #{unknown.first.inspect}" if unknown.any?

        readers = session.is_a?(Array) ? several(session, format, last) : [Sessions.read(session)]
        @sessions = readers.map(&:session)
        @settings = SWITCHES.merge(
          switches, { format:, patterns: Array(patterns), label:, home: HomeResolver.home_set_in(env),
                      first_message: last ? readers.first.span_of_last(last).begin : 0,
                      prices: prices ? Prices.from(prices).native : [] }
        )
      end

      # Reads the session and yields the document in pieces, each of whole lines.
      # @yieldparam text [String]
      # @return [Report]
      # @raise [ArgumentError] for a format or a pattern that is not valid
      def each_piece(&block)
        more = [(:subagents if @settings[:subagents]), (:requests if @settings[:format].to_s == "html")]
        bridge = Bridge.new(:messages, :title, *more.compact)
        redactions, troubles = Native.write_out(Native::Export.new(bridge.pairs_for(@sessions), @settings), &block)
        Report.new(redactions: redactions.to_h, troubles: Troubles.new(**troubles))
      end

      # Writes a file that only its owner can read, and that appears whole or not at all.
      # @param force [Boolean] replace the file if it exists
      # @return [Report]
      # @raise [OutputError]
      def save(path, force: false)
        raise OutputError, "#{path} is the session's own log" if @sessions.any? { File.identical?(path, _1.path) }

        PrivateFile.new(path, force:).write { |file| each_piece { |text| file.write(text) } }
      end

      private

      def label = @sessions.first&.agent&.then { |agent| Sessions.registry[agent].label_text || agent }.to_s

      def several(sessions, format, last)
        unless format.to_s.start_with?("json")
          raise ArgumentError, "several sessions can be written only as jsonl or json"
        end
        raise ArgumentError, "the last turns can be taken only of one session" if last

        sessions.select { |session| Sessions.registry[session.agent].reader_class }.map { Sessions.read(_1) }
      end
    end
  end
end
