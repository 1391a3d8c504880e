# frozen_string_literal: true

module Agent
  module Sessions
    # The end of one live session. {Readers::Following} and the +follow+ command are the ways to use one.
    # @api private
    class Tail
      # In seconds: between two looks at the files, and at least between two looks for other files of the session.
      PAUSE = 0.1
      LISTING_PAUSE = 2
      # Work that finds nothing is followed by a pause this many times as long.
      REST = 100
      LONGEST_PAUSE = 2

      def self.open(reader, cursor, **options)
        tail = new(reader, cursor, **options)
        yield tail
      ensure
        tail&.close
      end

      def self.clock = Process.clock_gettime(Process::CLOCK_MONOTONIC)

      # With the settings of a {CLI::Transcript} as +view+, it gives lines of text in place of messages.
      def initialize(reader, cursor, stays: false, view: nil)
        raise ArgumentError, "a cursor is a String, not #{cursor.class}" unless cursor.nil? || cursor.is_a?(String)

        @reader = reader
        @session = reader.session
        @source = reader.tail_source
        name = [@session.agent, @session.id, @source[:events]].map { |piece| piece.to_s.b }.join("\0")
        @native = Native::Follower.new(name, cursor, { **@source, stays:, view: })
        @keeps_own_messages = @source[:native].nil? && view.nil?
        @next_listing = Tail.clock + LISTING_PAUSE
        @pause = PAUSE
      end

      def cursor = @native.position.first
      def close = @native.close

      # Yields each new message with its index.
      def poll(on_reset, &)
        relist unless File.exist?(@session.path)
        return unless @native.look(@session, @source[:native], @source[:paths])

        read(on_reset, &)
      end

      def wait
        sleep @pause
        relist if Tail.clock > @next_listing && @session.format != :sqlite
      end

      private

      def read(on_reset)
        index = first = @native.position.last
        own = start
        while (items = @native.step)
          items.each do |item|
            next @reader.take_diagnostic(item) if item.is_a?(Diagnostic)
            next on_reset.call.then { index = 0 } if item == :reset

            yield own ? own[index] : item, index
            index += 1
          end
        end
        @pause = PAUSE if @native.position.last != first
      end

      # A Ruby reader reads everything each time, so it is asked less often. Returns its messages, if they are wanted.
      def start
        return @native.read([@session, @source[:native]]) if @source[:native]

        began = Tail.clock
        pair = Bridge.pair_of_messages(@reader)
        @pause = ((Tail.clock - began) * REST).clamp(PAUSE, LONGEST_PAUSE) if @source[:paths].empty?
        @native.read([@session, { **pair.last, diagnostics: unreadable }])
        pair.last[:messages] if @keeps_own_messages
      end

      # A log that has gone is not one that was emptied.
      def unreadable
        File.readable?(@session.path) ? [] : [Diagnostic.new(:unreadable, "#{@session.path} cannot be read", nil)]
      end

      # An agent may move or compress a log, or go on in another file.
      def relist
        return if @is_lost && Tail.clock < @next_listing

        began = Tail.clock
        @session = @session.listed_again || @session
        @is_lost = !File.exist?(@session.path)
        @next_listing = Tail.clock + [(Tail.clock - began) * REST, LISTING_PAUSE].max
      end
    end
  end
end
