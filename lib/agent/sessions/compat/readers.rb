# frozen_string_literal: true

require_relative "vocabulary"

module Agent
  module Sessions
    # What the readers of version 0.4 had, beyond the methods that all readers share.
    module Readers
      # Claude Code.
      class Claude < Base
        include Vocabulary::Claude

        # The largest file that replaces a pointer to a tool's output.
        MAX_SPILL_BYTES = Native::MAX_SPILL_BYTES

        # @param resolve_spills [Boolean] replace a pointer to a large tool output with that output
        def initialize(session, resolve_spills: true, include_events: false)
          super(session, include_events:)
          @resolve_spills = resolve_spills
        end

        private

        def options = super.merge(resolve_spills: @resolve_spills)
        def message_flags = @resolve_spills ? super : super - [:spills]
      end

      # Amp.
      class Amp < Base
        include Vocabulary::Amp

        # The largest thread that is read.
        MAX_DOCUMENT_BYTES = Native::MAX_RECORD_BYTES
      end

      # Gemini CLI.
      class Gemini < Base
        include Vocabulary::Gemini

        # The largest chat document that is read.
        MAX_DOCUMENT_BYTES = Native::MAX_RECORD_BYTES

        # @return [Hash] the chat's own fields, without its messages
        def header = metadata
      end

      # Grok Build.
      class Grok < Base
        include Vocabulary::Grok

        # @return [Hash] the session's +summary.json+, read once
        def summary = @summary ||= metadata
      end

      { Codex => Vocabulary::Codex, Opencode => Vocabulary::Opencode, Pi => Vocabulary::Pi, Qwen => Vocabulary::Blocks }
        .each { |reader, constants| reader.include(constants) }
    end
  end
end
