# frozen_string_literal: true

require_relative "native/agent_classes"
require_relative "readers/warnings"
require_relative "readers/following"
require_relative "readers/round_trips"
require_relative "readers/tool_calls"
require_relative "readers/tree"
require_relative "readers/turns"
require_relative "readers/base"
require_relative "readers/built_in"

module Agent
  module Sessions
    # One class for each agent, which turns a session into messages.
    # The built-in ones are made from the extension's registry: +:cursor_ide+ gives +Readers::CursorIde+.
    module Readers
      extend AgentClasses

      # @api private
      BUILT_IN = define_classes { |agent| BuiltIn.reader_for(agent) }.freeze
    end
  end
end

require_relative "compat/readers"
