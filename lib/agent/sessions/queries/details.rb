# frozen_string_literal: true

module Agent
  module Sessions
    # Looks up what many sessions are about to be asked, on all cores. They would look it up one by one otherwise.
    # @api private
    module Details
      # Fewer are not worth the threads.
      LEAST = 8

      # +names+ are among +:project_path+, +:title+, +:parent_id+, +:started_at+ and +:lifetime+.
      def self.load(sessions, *names)
        return sessions if sessions.size < LEAST

        bridge = Bridge.new
        native = sessions.select { |session| session.is_a?(Session) && !session.frozen? && bridge.native?(session) }
        native.group_by(&:native_listing).each do |listing, own|
          next unless listing

          found = Native.details(bridge.pairs_for(own), names, listing)
          own.zip(found) { |session, values| session.learn(names, values) }
        end
        sessions
      end
    end
  end
end
