# frozen_string_literal: true

module Agent
  module Sessions
    # What the adapters of version 0.4 had, for the programs that use it. None of it affects a listing of ours.
    module Adapters
      # Claude Code.
      class Claude < Base
        # Days, unless +cleanupPeriodDays+ in +settings.json+ says otherwise.
        DEFAULT_CLEANUP_PERIOD_DAYS = 30
      end

      # Codex CLI.
      class Codex < Base
        # A rollout's name: six fields of local time, then the thread's id.
        FILENAME = /\Arollout-(\d{4})-(\d\d)-(\d\d)T(\d\d)-(\d\d)-(\d\d)-(\h{8}(?:-\h{4}){3}-\h{12})\.jsonl\z/

        private

        def enumerated_layers = super | [layer(:archived)].compact
      end

      # pi.
      class Pi < Base
        # The short form of a session's name: six fields of time, then the id.
        FILENAME = /\A(\d{4})-(\d\d)-(\d\d)T(\d\d)-(\d\d)-(\d\d)_(\h{8})\.jsonl\z/
      end

      # opencode.
      class Opencode < Base
        # The databases of all release channels.
        DATABASE_GLOB = "opencode*.db"
        # The columns that every version's table of sessions has.
        SESSION_COLUMNS = "id, directory, time_created, time_updated"
      end

      # The Cursor editor.
      class CursorIde < Base
        # What the key of each chat's row begins with.
        KEY_PREFIX = "composerData:"

        # Version 0.4 never opened the database for this, so programs do not expect it to raise.
        # @return [Array<String>] none, after a warning, if the database cannot be read
        def project_paths
          super
        rescue UnreadableStore => e
          warn "agent_sessions: #{e.message}"
          []
        end
      end

      # Gemini CLI.
      class Gemini < Base
        # A chat document's name: five fields of UTC time.
        FILENAME = /\Asession-(\d{4})-(\d\d)-(\d\d)T(\d\d)-(\d\d)-\h+\.json\z/
      end

      # GitHub Copilot CLI.
      class Copilot < Base
        # The columns that every version's table of sessions has.
        SESSION_COLUMNS = "id, cwd, created_at, updated_at"
      end

      # Grok Build.
      class Grok < Base
        # @return [String] the directory that a group's folder name stands for
        def decode_project(name)
          URI.decode_uri_component(name)
        rescue ArgumentError
          name
        end
      end
    end
  end
end
