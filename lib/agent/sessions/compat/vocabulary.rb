# frozen_string_literal: true

module Agent
  module Sessions
    module Readers
      # The constants that the readers of version 0.4 had, for the programs that refer to them.
      # They have no effect on reading, and do not list what has been added since.
      module Vocabulary
        # @api private
        module Blocks
          CONTENT_PARTS = %w[text thinking tool_use tool_result image].to_h { |name| [name, name.to_sym] }.freeze
        end

        # @api private
        module Claude
          include Blocks

          NON_MESSAGE_TYPES = %w[ai-title mode permission-mode agent-name last-prompt file-history-snapshot
                                 file-history-delta queue-operation pr-link summary atis-latch bridge-session].freeze
          EVENT_TYPES = %w[system attachment].freeze
          SPILL = /Full output saved to:\s*(\S+)/
        end

        # @api private
        module Codex
          NON_MESSAGE_TYPES = %w[session_meta turn_context world_state inter_agent_communication_metadata
                                 token_usage_record].freeze
          NON_MESSAGE_ITEMS = %w[ghost_snapshot].freeze
          TOOL_CALLS = %w[custom_tool_call function_call local_shell_call web_search_call tool_search_call].freeze
          TOOL_OUTPUTS = %w[custom_tool_call_output function_call_output local_shell_call_output
                            tool_search_output].freeze
          CALL_INPUTS = %w[input arguments action].freeze
          CALL_OUTPUTS = %w[output tools].freeze
          ROLES = { "user" => :user, "assistant" => :assistant, "developer" => :system, "system" => :system,
                    "tool" => :tool }.freeze
          CONTENT_PARTS = { "input_text" => :text, "output_text" => :text, "text" => :text, "summary_text" => :text,
                            "input_image" => :image, "output_image" => :image, "encrypted_content" => :unknown }.freeze
        end

        # @api private
        module Amp
          include Blocks

          ROLES = %w[user assistant system tool].to_h { |name| [name, name.to_sym] }.freeze
        end

        # @api private
        module Gemini
          ROLES = { "user" => :user, "gemini" => :assistant }.freeze
        end

        # @api private
        module Pi
          NON_MESSAGE_TYPES = %w[session model_change].freeze
          ROLES = { "user" => :user, "assistant" => :assistant }.freeze
        end

        # @api private
        module Grok
          TRANSCRIPT = "chat_history.jsonl"
          UNIFIED_LOG = "unified.jsonl"
          INFERENCE = "shell.turn.inference_done"
          ROLES = Amp::ROLES
        end

        # @api private
        module Opencode
          STATE_PARTS = %w[step-start step-finish patch file agent compaction snapshot].freeze
          CONTENT_PARTS = %w[text reasoning tool].freeze
        end
      end
    end
  end
end
