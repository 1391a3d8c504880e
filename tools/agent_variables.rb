# frozen_string_literal: true

require "agent_sessions"

# The variables that could lead an agent's adapter out of a scratch home. Run as a script, it prints those that are set.
module AgentVariables
  module_function

  def found_in(env) = env.keys.grep(/\A(XDG_|AGENT_SESSIONS_HOMES\z)/) | (env.keys & declared.to_a)

  def declared
    @declared ||= Agent::Sessions.registry.values.flat_map do |adapter|
      home = adapter.homedir_config
      [Agent::Sessions::HomeResolver.new({})[home[:name]].env_override, *home[:report_env],
       *adapter.store_configs.map { |layer| layer[:env] }]
    end
  end
end

puts AgentVariables.found_in(ENV) if $PROGRAM_NAME == __FILE__
