# frozen_string_literal: true

# A precompiled gem has a library for each Ruby. One built at install time may be outside lib/.
versioned = File.join(__dir__, RUBY_VERSION[/\d+\.\d+/], "agent_sessions")
precompiled = %w[so bundle].any? { |suffix| File.exist?("#{versioned}.#{suffix}") }
require precompiled ? versioned : "agent/sessions/agent_sessions"

require_relative "native/cursor"
require_relative "native/listing_state"
require_relative "native/raw"

module Agent
  module Sessions
    # The extension. Nothing in it is public.
    # @api private
    module Native
      # The extension's registry, in its order.
      BUILT_IN = BuiltIn.all.to_h { |agent| [agent.name, agent] }.freeze

      # Yields the text of an export or a view in pieces, closes it however the block ends, and gives its outcome.
      def self.write_out(writer)
        while (text = writer.step)
          yield text unless text.empty?
        end
        writer.outcome
      ensure
        writer.close
      end

      # An agent of the registry.
      class BuiltIn
        # What its adapter and its reader are called.
        def class_name = name.to_s.split("_").map(&:capitalize).join
      end
    end
  end
end
