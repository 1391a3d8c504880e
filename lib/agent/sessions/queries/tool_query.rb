# frozen_string_literal: true

module Agent
  module Sessions
    # One question about tool calls. {Queries#tool_calls}, {Queries#tools} and {Queries#changes} are the ways to ask.
    class ToolQuery
      include Enumerable

      # What calls can be counted by.
      KEYS = %i[tool command file agent].freeze

      # Each of the first four takes one value or an Array of them.
      # @param kind [Symbol, nil] of {ToolCall::KINDS}
      # @param name [String, nil] a tool's name, with or without its namespace
      # @param status [Symbol, nil] of {ToolCall::STATUSES}
      # @param file [String, Pathname, nil] a file that the call read or changed, or a folder above one
      # @param progress [Progress, nil]
      # @param on_trouble [#call] gets a {Troubles} for what could not be read; by default, that goes to +Kernel#warn+
      # @param filters [Hash] see {Selection#initialize}; +since+ and +until+ apply to each call
      # @raise [ArgumentError] for a kind or a status that there is not
      def initialize(kind: nil, name: nil, status: nil, file: nil, progress: nil, on_trouble: nil, **filters)
        @filters = filters
        @progress = progress || Progress.new
        @on_trouble = on_trouble || :warn.to_proc
        @wanted = { kinds: among(ToolCall::KINDS, kind, "kind"), statuses: among(ToolCall::STATUSES, status, "status"),
                    names: Array(name), paths: [file].flatten.compact.flat_map { |path| spellings(path) },
                    bounds: Selection.new(**filters).period.bounds }
      end

      # @yieldparam call [ToolCall]
      def each(&block)
        return enum_for(:each) unless block

        selection = Selection.new(orphans: true, **@filters)
        pairs = pairs_of(selection)
        selection.troubles_with.give_to(@on_trouble)
        @progress.native.start(pairs.size)
        scan(pairs, selection, &block)
      end

      # @param by [Symbol] one of {KEYS}
      # @return [ToolReport]
      def report(by)
        key = among(KEYS, by.to_s, "group").first
        selection = Selection.new(orphans: true, **@filters)
        found = Native.tally(pairs_of(selection), @wanted, key, @progress.native)
        rows = found[:rows].map { |row| ToolReport::Row.new(*row) }.sort_by { |row| [-row.calls, row.group.to_s] }
        ToolReport.new(by: key, rows:, total: ToolReport::Row.new(*found[:total]), copies: found[:copies],
                       troubles: selection.troubles_with(found[:troubles]))
      end

      # @param limit [Integer, nil] the most changes to give
      # @return [Array<Change>] newest first
      def changes(limit)
        edits = lazy.select(&:applied?).reject { |call| call.files.empty? }.each_with_index
        age = ->((call, place)) { [call.at || call.session.updated_at, place] }
        newest = limit ? edits.max_by(limit, &age) : edits.sort_by(&age).reverse
        found = newest.flat_map { |call, _| call.changes(@wanted[:paths]) }
        found.first(limit || found.size)
      end

      private

      def among(known, given, noun)
        Array(given).map(&:to_s).map do |value|
          known.find { |name| name.to_s == value } ||
            raise(ArgumentError, "unknown #{noun} #{value.inspect} (use #{known.join(", ")})")
        end
      end

      # An agent may have logged the path as it is given, or with its links followed. The file may be gone by now.
      def spellings(path)
        full = Workspace.expand(path)
        existing = Pathname.new(full).ascend.find(&:exist?)
        [full, *(File.join(existing.realpath.to_s.b, full.b.delete_prefix(existing.to_s.b)) if existing)]
      rescue SystemCallError
        full ? [full] : raise
      end

      def pairs_of(selection) = Bridge.new(:messages, :subagents).pairs_for(selection.reaching)

      def scan(pairs, selection)
        calls = Native::AllCalls.new(pairs, @wanted)
        while (step = calls.step(pairs, @progress.native))
          selection.troubles_with(step.last).give_to(@on_trouble)
          step.first.each { |session, found| found.each { |call| yield ToolCall.new(session, call) } }
        end
      ensure
        calls&.close
        selection.warn_aloud
      end
    end
  end
end
