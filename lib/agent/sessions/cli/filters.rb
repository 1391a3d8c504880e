# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # The options that choose sessions.
      # @api private
      module Filters
        AGENTS = -> { Sessions.agents }

        def self.included(command)
          command.class_exec do
            option "--agent NAME", "Only this agent; combine with commas", values: AGENTS
            option "--project DIR", "Only sessions recorded in DIR", values: :directory
            option "--here", "Only this git repository and its worktrees, else this folder and below"
            option "--since TIME", "Only from TIME on: 12h, 30d, 2w, a date, today, yesterday or a weekday"
            option "--until TIME", "Only up to TIME; a date is included"
            home_option
          end
        end

        private

        def filters
          { agent: chosen_agents, project: options[:project], here: options.fetch(:here, false),
            since: time(:since), until: time(:until), homes:, env:, now: }
        end

        def time(name)
          options[name].tap { |value| Period.new(value, nil) }
        rescue ArgumentError
          raise Command::Mistake, "invalid --#{name} #{options[name].inspect} (use #{Period::FORMS})"
        end
      end
    end
  end
end
