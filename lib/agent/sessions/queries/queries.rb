# frozen_string_literal: true

module Agent
  module Sessions
    # The methods of {Sessions} that answer questions across agents. None of them keeps an index.
    #
    # The +filters+ that they take are the keywords of {Selection#initialize}.
    module Queries
      # @param limit [Integer, nil] only the newest so many
      # @param subagents [Boolean] also the subagents that the agents keep as sessions of their own
      # @return [Selection] the sessions that fit, newest first, and the stores that could not be listed
      def list(limit: nil, subagents: true, **filters) = Selection.new(**filters).narrow(limit:, subagents:)

      # @param id [String, Pathname] a uid, an id, a unique start or end of one, a path, or +"latest"+. The path may be
      #   that of a log in no store, which needs +agent:+ if its contents do not show whose it is.
      # @param on_trouble [#call] gets a {Troubles} if a better match may be in what could not be read;
      #   by default, that goes to +Kernel#warn+
      # @return [Session]
      # @raise [SessionNotFound, AmbiguousSession]
      def find(id, on_trouble: nil, **filters)
        Finder.new(Selection.new(orphans: true, **filters), on_trouble).find(id)
      end

      # Finds messages by their text, newest session first, subagents included.
      # @param pattern [String, Regexp, Array] one term, or several that a session must all hold
      # @param options [Hash] the keywords of {Search#initialize}, and filters
      # @return [Enumerator::Lazy<Match>]
      # @example
      #   Agent::Sessions.search("rounding", here: true, in: :all).first(5)
      def search(pattern, **options) = Search.new(pattern, **options).enum_for(:each).lazy

      # The sessions in which {#search} finds anything, newest first.
      # @return [Enumerator::Lazy<Session>]
      def search_sessions(pattern, **options) = Search.new(pattern, **options).enum_for(:each_session).lazy

      # What the person typed, oldest first. A prompt that a fork copied comes once.
      # @param limit [Integer, nil] only the latest so many
      # @param options [Hash] +progress:+, +on_trouble:+ and filters; +since+ and +until+ apply to each prompt
      # @return [Array<Prompt>]
      # @example
      #   Agent::Sessions.prompts(since: "monday").group_by(&:project_path)
      def prompts(limit: nil, **options)
        found = PromptQuery.new(**options).prompts
        limit ? found.last(limit) : found
      end

      # @param session [Session, String] a session, or anything that {#find} takes
      # @return [Resumption] how to continue it
      # @raise [NotResumable] if the agent has no command for it, or if only an added home has it
      def resumption(session, env: ENV)
        session = find(session, env:) unless session.respond_to?(:uid)
        session = own_copy(session, env) if session.respond_to?(:found_in) && session.found_in&.added
        Resumption.of(session) || begin
          reason = session.parent_id ? "is a subagent of #{session.parent_id}" : "has no command that resumes it"
          raise NotResumable, "#{session.uid} #{reason}"
        end
      end

      # Runs the agent's own command that continues a session, in the session's project, and waits for it.
      # @param session [Session, String]
      # @return [Process::Status]
      # @raise [NotResumable]
      def resume(session, env: ENV) = resumption(session, env:).run(env:)

      # The tool calls of all sessions, newest session first, subagents included. One that a fork copied comes once.
      # @param options [Hash] the keywords of {ToolQuery#initialize}, and filters
      # @return [Enumerator::Lazy<ToolCall>]
      # @example
      #   Agent::Sessions.tool_calls(kind: :shell, status: :failed, here: true).map(&:command).first(5)
      def tool_calls(**options) = ToolQuery.new(**options).enum_for(:each).lazy

      # Counts the calls of {#tool_calls}, and their failures, refusals and time.
      # @param by [Symbol] one of {ToolQuery::KEYS}
      # @return [ToolReport]
      def tools(by: :tool, **options) = ToolQuery.new(**options).report(by)

      # The edits that agents made. What a shell command changes in any other way than by a patch is not seen.
      # @param path [String, Pathname, nil] only the edits of this file, or below this folder
      # @param limit [Integer, nil] the most changes to give
      # @return [Array<Change>] newest first
      def changes(path = nil, limit: nil, **options) = ToolQuery.new(file: path, **options, kind: :edit).changes(limit)

      # Totals tokens and estimates their cost, counting each request once however many files hold it.
      # @param by [Symbol, Array<Symbol>] any of {UsageQuery::KEYS}
      # @param prices [Prices, Hash, String, Pathname, nil] see {Prices#initialize}
      # @param progress [Progress, nil]
      # @return [UsageReport]
      # @example
      #   Agent::Sessions.usage(by: %i[day model], since: "30d").each { |row| p row.group, row.estimated_cost }
      def usage(by: :agent, prices: nil, progress: nil, now: Time.now, **filters)
        UsageQuery.new(Selection.new(orphans: true, now:, **filters), by:, prices:, progress:, now:).report
      end

      # The requests that {#usage} counts, each once, oldest first.
      # @param options [Hash] +prices:+, +progress:+, +on_trouble:+ and filters
      # @return [Enumerator::Lazy<Request>]
      # @example
      #   Agent::Sessions.requests(since: "today").max_by { |request| request.estimated_cost.to_f }
      def requests(**options) = RequestQuery.new(**options).enum_for(:each).lazy

      # Copies sessions to a folder that is itself a home, which <tt>homes: dir</tt> reads. Only what has changed is
      # copied, and nothing that the folder has is ever lost.
      # @param dir [String, Pathname]
      # @param options [Hash] +dry_run:+, +progress:+ and filters
      # @return [ArchiveReport]
      # @raise [OutputError] if +dir+ is inside a store, is a home that agents write to, or cannot be written
      def archive(dir, **options) = Archive.new(dir, **options).run

      # What one session itself cost, without copied history and without subagents.
      # @param session [Session]
      # @param prices [Prices, Hash, String, Pathname, nil] see {Prices#initialize}
      # @param on_trouble [#call] gets the {Troubles} of the reading; by default, they go to +Kernel#warn+
      # @return [Estimate]
      def estimate(session, prices: nil, on_trouble: nil)
        members, met = Native.estimate(Bridge.new(:requests).pair_for(session), Prices.from(prices).native)
        Troubles.new(**met).give_to(on_trouble || :warn.to_proc)
        Estimate.new(*members)
      end

      # The newest reading of each quota that the agents wrote down. Nothing is asked of a provider.
      # @param agent [Symbol, Array<Symbol>, nil] all agents by default
      # @param on_trouble [#call] gets a {Troubles} if a newer reading may be in what could not be read;
      #   by default, that goes to +Kernel#warn+
      # @return [Array<Limit>] by agent, the shortest window first
      def limits(agent: nil, env: ENV, homes: nil, on_trouble: nil)
        chosen = Selection.new(agent:, env:, homes: false).agents
        agents = chosen.select { |name| Native::BUILT_IN[name]&.records_quotas? }
        selection = Selection.new(agent: agents, orphans: true, env:, homes:)
        found, met = Native.limits(selection.everywhere.map { |one| [one, Native::BUILT_IN.fetch(one.agent)] })
        selection.troubles_with(met).give_to(on_trouble || :warn.to_proc)
        found.map { |members| Limit.new(**members) }
      end

      private

      # An agent continues only what is in its own store.
      def own_copy(session, env)
        Selection.new(agent: session.agent, env:, homes: false).find { |own| own.id == session.id } ||
          raise(NotResumable, "#{session.uid} is only in #{session.home}, where #{session.agent} does not look")
      end
    end
  end
end
