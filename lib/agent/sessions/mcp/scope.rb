# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      # The sessions that the server may tell of.
      # @api private
      class Scope
        # +folder+ is where the server was started.
        def initialize(folder, everywhere:, env:, homes: nil)
          @folder = Workspace.expand(folder)
          @filters = { here: everywhere ? false : @folder, env:, homes: }
        end

        # The keywords that keep a query within it.
        attr_reader :filters

        def to_s = filters[:here] ? "this repository" : "all projects"

        # Whether it is limited to a folder that holds the whole home, so that the limit keeps nothing out.
        def too_wide? = workspace&.cover?(HomeResolver.home_set_in(filters[:env]) || "/") || false

        # Its folders as they are now, since worktrees come and go; nil for everywhere.
        def workspace = (Workspace.new(@folder) if filters[:here])

        def expand(path) = File.absolute_path(path, @folder)

        # The finder's errors are replaced: they would tell whether a file exists, and quote titles unredacted.
        def find(id, page)
          session = Sessions.find(id, on_trouble: page, **filters)
          session.project_path && workspace&.cover?(session.project_path) == false ? raise(SessionNotFound) : session
        rescue AmbiguousSession
          raise Refusal, "Several sessions match that id. Give it in full, as list_sessions or search_sessions does."
        rescue SessionNotFound, SystemCallError
          page.call(Troubles.of(Sessions.list(**filters).problems))
          raise Refusal, "No session of #{self} has that id. Take one from list_sessions or search_sessions."
        end
      end
    end
  end
end
