# frozen_string_literal: true

require_relative "native/agent_classes"
require_relative "adapters/declarations"
require_relative "adapters/enumeration"
require_relative "adapters/verification"
require_relative "adapters/base"
require_relative "adapters/built_in"

module Agent
  module Sessions
    # One class for each agent, which says where its store is and lists its sessions.
    # The built-in ones are made from the extension's registry: +:cursor_ide+ gives +Adapters::CursorIde+.
    module Adapters
      extend AgentClasses

      # @api private
      REGISTRY = define_classes { |agent| BuiltIn.adapter_for(agent) }
    end

    # The date on which the least recently verified built-in adapter was.
    VERIFIED_ON = Adapters::REGISTRY.values.map(&:verified_on_date).min
  end
end

require_relative "compat/adapters"
