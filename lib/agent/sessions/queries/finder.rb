# frozen_string_literal: true

module Agent
  module Sessions
    # Finds the one session that a person means.
    # @api private
    class Finder
      LISTED_CANDIDATES = 10
      ID_TESTS = %i[same_id? other_name? part_of_id? resumed_as?].freeze
      ID_PREFIXES = Native::BUILT_IN.values.flat_map { |agent| agent.declaration[:id_prefixes] }.uniq.freeze

      def initialize(selection, on_trouble)
        @selection = selection
        @on_trouble = on_trouble
        @met = Troubles.new
      end

      # A better match, or the rest of this one, may be in what could not be read.
      def find(id)
        query = (id.respond_to?(:to_path) ? id.to_path : id.to_s).b
        raise SessionNotFound, "no session id was given" if query.empty?

        session = query == "latest" ? latest : by_name(query)
        named_in_full = [session.id, session.uid, session.path].any? { |name| name.to_s.b == query }
        troubles = @selection.troubles_with(@met.to_h, (session.agent if named_in_full))
        troubles.give_to(@on_trouble || :warn.to_proc)
        @selection.warn_aloud unless @on_trouble
        session
      end

      private

      def by_name(query)
        found = matching(@selection.to_a, query)
        found = matching(subagents, query) if found.empty?
        found = loose(query) if found.empty?
        distinct = found.uniq { |session| [session.uid, real(session.path)] }
        the_only(distinct, query.dup.force_encoding(Encoding::UTF_8).scrub)
      end

      def loose(path)
        return [] if path.include?("\0") || !File.file?(path)

        [LooseLog.new(path, @selection.agents, @selection.env).session].select { @selection.admits?(_1) }
      end

      def latest
        @selection.find { |session| session.parent_id.nil? && conversation?(session) } ||
          raise(SessionNotFound, "no session has any messages#{unread}")
      end

      def conversation?(session)
        reader = Sessions.read(session)
        reader.each_message.any? { |message| message.prompt? || message.role == :assistant } || passed_over(reader)
      rescue UnsupportedFormat
        false
      end

      def passed_over(reader)
        lines = reader.diagnostics.filter_map { |met| "#{reader.session.uid}: #{met.text}" if met.kind == :unreadable }
        @met += Troubles.new(unreadable: lines.size, warnings: lines)
        false
      end

      def subagents
        found, troubles = Native.unlisted_descendants(Bridge.new(:subagents).pairs_for(@selection.to_a))
        @met += Troubles.new(**troubles)
        found
      end

      # The first way of matching that fits anything decides.
      def matching(sessions, query)
        agent, rest = query.split(":", 2)
        named = sessions.select { |session| session.agent.to_s == agent }
        return matching_id(named, rest) if named.any? && !rest.to_s.empty?

        Array(at_path(sessions, query)).then { |found| found.empty? ? matching_id(sessions, query) : found }
      end

      def matching_id(sessions, query)
        attempts = ID_TESTS.lazy.map { |test| sessions.select { |session| send(test, session, query) } }
        attempts.find(&:any?) || []
      end

      def same_id?(session, query) = session.id.to_s.b == query

      # Version 0.4 knew some sessions by the name of a file.
      def other_name?(session, query)
        session.bytes && session.paths.any? do |path|
          File.basename(path.b, ".*") == query
        end
      end

      # +list+ shortens a long id to its two ends.
      def part_of_id?(session, query)
        id = session.id.to_s.b
        head, tail = query.split("…".b, 2)
        return id.start_with?(head) && id.end_with?(tail) if tail

        starts = [id, id.split("/").last.to_s, *ID_PREFIXES.map { |prefix| id.delete_prefix(prefix) }]
        id.end_with?(query) || starts.any? { |start| start.start_with?(query) }
      end

      # A file name may have only the start of the id that the agent itself uses.
      def resumed_as?(session, query)
        return false unless query.size > 8 && session.id.to_s.b.end_with?(query[0, 8])

        Sessions.read(session).resume_command&.last&.b&.start_with?(query)
      rescue UnsupportedFormat
        false
      end

      def at_path(sessions, query)
        return if query.include?("\0") || !File.exist?(query)

        target = real(query)
        sessions.select { |session| [*session.paths, folder_of(session)].compact.any? { |path| real(path) == target } }
      end

      def folder_of(session)
        folder = File.dirname(session.path)
        folder if session.id.to_s.b.end_with?(File.basename(folder).b)
      end

      def real(path)
        File.realpath(path).b
      rescue SystemCallError
        path.b
      end

      def the_only(found, query)
        return found.first if found.one?
        raise SessionNotFound, "no session matches #{query.inspect}#{unread}#{newest}" if found.empty?

        message = "#{found.size} sessions match #{query.inspect}#{unread}:#{listing(found)}"
        raise AmbiguousSession.new(message, candidates: found)
      end

      def unread
        stores = @selection.problems.map { |problem| " (#{problem.agent} not searched: #{problem.message})" }
        stores.join + @met.warnings.map { |line| " (#{line})" }.join
      end

      def newest = @selection.none? ? "" : "; the newest are:#{listing(@selection.first(3))}"

      def listing(sessions)
        lines = sessions.first(LISTED_CANDIDATES).map { |session| describe(session) }
        lines << "and #{sessions.size - LISTED_CANDIDATES} more" if sessions.size > LISTED_CANDIDATES
        lines.map { |line| "\n  #{line}" }.join
      end

      def describe(session)
        name = (session.title || session.project_path).to_s.scrub[0, 50].split.join(" ")
        "#{session.uid.scrub}  #{session.updated_at.getlocal.strftime("%F %R")}  #{name}".rstrip
      end
    end
  end
end
