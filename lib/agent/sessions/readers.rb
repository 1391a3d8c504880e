# frozen_string_literal: true

require_relative "readers/warnings"
require_relative "readers/round_trips"
require_relative "readers/tree"
require_relative "readers/base"
require_relative "readers/built_in"
require_relative "readers/vocabulary"
require_relative "readers/claude"

module Agent
  module Sessions
    # One class for each agent, which turns a session into messages.
    module Readers
      # Codex CLI.
      class Codex < Base
        include BuiltIn
        include Vocabulary::Codex

        built_in :codex
      end

      # pi.
      class Pi < Base
        include BuiltIn
        include Vocabulary::Pi

        built_in :pi
      end

      # Amp.
      class Amp < Base
        include BuiltIn
        include Vocabulary::Amp

        # The largest thread that is read.
        MAX_DOCUMENT_BYTES = Native::MAX_RECORD_BYTES

        built_in :amp

        # @return [Boolean] always, since the whole thread is on Amp's server
        def partial? = true
      end

      # opencode.
      class Opencode < Base
        include BuiltIn
        include Vocabulary::Opencode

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

        built_in :cursor_ide
      end

      # Gemini CLI.
      class Gemini < Base
        include BuiltIn
        include Vocabulary::Gemini

        # The largest chat document that is read.
        MAX_DOCUMENT_BYTES = Native::MAX_RECORD_BYTES

        built_in :gemini

        # @return [Hash] the chat's own fields, without its messages
        def header = metadata
      end

      # Qwen Code.
      class Qwen < Base
        include BuiltIn
        include Vocabulary::Blocks

        built_in :qwen
      end

      # GitHub Copilot CLI.
      class Copilot < Base
        include BuiltIn

        built_in :copilot
      end

      # Grok Build.
      class Grok < Base
        include BuiltIn
        include Vocabulary::Grok

        built_in :grok

        # @return [Hash] the session's +summary.json+, read once
        def summary = @summary ||= metadata
      end
    end
  end
end
