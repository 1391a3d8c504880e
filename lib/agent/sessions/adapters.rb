# frozen_string_literal: true

require_relative "adapters/declarations"
require_relative "adapters/enumeration"
require_relative "adapters/verification"
require_relative "adapters/base"
require_relative "adapters/built_in"

module Agent
  module Sessions
    # One class for each agent, which says where its store is and lists its sessions.
    # What the built-in ones know is in the extension; the constants here are for the programs that use them.
    module Adapters
      # Claude Code.
      class Claude < Base
        include BuiltIn

        # Days, unless +cleanupPeriodDays+ in +settings.json+ says otherwise.
        DEFAULT_CLEANUP_PERIOD_DAYS = 30

        built_in :claude
      end

      # Codex CLI.
      class Codex < Base
        include BuiltIn

        # A rollout's name: six fields of local time, then the thread's id.
        FILENAME = /\Arollout-(\d{4})-(\d\d)-(\d\d)T(\d\d)-(\d\d)-(\d\d)-(\h{8}(?:-\h{4}){3}-\h{12})\.jsonl\z/

        built_in :codex

        private

        def enumerated_layers = super | [layer(:archived)].compact
      end

      # pi.
      class Pi < Base
        include BuiltIn

        # The short form of a session's name: six fields of time, then the id.
        FILENAME = /\A(\d{4})-(\d\d)-(\d\d)T(\d\d)-(\d\d)-(\d\d)_(\h{8})\.jsonl\z/

        built_in :pi
      end

      # Amp.
      class Amp < Base
        include BuiltIn

        built_in :amp
      end

      # opencode.
      class Opencode < Base
        include BuiltIn

        # The databases of all release channels.
        DATABASE_GLOB = "opencode*.db"
        # The columns that every version's table of sessions has.
        SESSION_COLUMNS = "id, directory, time_created, time_updated"

        built_in :opencode
      end

      # Cursor CLI.
      class Cursor < Base
        include BuiltIn

        built_in :cursor
      end

      # The Cursor editor.
      class CursorIde < Base
        include BuiltIn

        # What the key of each chat's row begins with.
        KEY_PREFIX = "composerData:"

        built_in :cursor_ide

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
        include BuiltIn

        # A chat document's name: five fields of UTC time.
        FILENAME = /\Asession-(\d{4})-(\d\d)-(\d\d)T(\d\d)-(\d\d)-\h+\.json\z/

        built_in :gemini
      end

      # Qwen Code.
      class Qwen < Base
        include BuiltIn

        built_in :qwen
      end

      # GitHub Copilot CLI.
      class Copilot < Base
        include BuiltIn

        # The columns that every version's table of sessions has.
        SESSION_COLUMNS = "id, cwd, created_at, updated_at"

        built_in :copilot
      end

      # Grok Build.
      class Grok < Base
        include BuiltIn

        built_in :grok

        # @return [String] the directory that a group's folder name stands for
        def decode_project(name)
          URI.decode_uri_component(name)
        rescue ArgumentError
          name
        end
      end

      # @api private
      REGISTRY = [Claude, Codex, Pi, Amp, Opencode, Cursor, CursorIde, Gemini, Qwen, Copilot, Grok]
                 .to_h { |adapter| [adapter.agent_name, adapter] }
    end

    # The date on which the least recently verified built-in adapter was.
    VERIFIED_ON = Adapters::REGISTRY.values.map(&:verified_on_date).min
  end
end
