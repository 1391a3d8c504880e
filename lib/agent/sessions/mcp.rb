# frozen_string_literal: true

%w[failure quoting page scope shield shields parameters tool].each { |name| require_relative "mcp/#{name}" }
%w[search_sessions list_sessions read_session file_changes usage].each { |name| require_relative "mcp/tools/#{name}" }
%w[protocol wire calls server].each { |name| require_relative "mcp/#{name}" }

module Agent
  module Sessions
    # The server of <tt>agent-sessions mcp</tt>. Whatever it answers goes to a model's provider.
    # @api private
    module MCP
    end
  end
end
