# frozen_string_literal: true

module Agent
  module Sessions
    # Whether an adapter was verified recently enough to be trusted.
    # @api private
    module AgeCheck
      def self.of(adapter_class, today)
        date = adapter_class.verified_on_date
        age = (today - date).to_i if date
        stale = age.nil? || age > STALE_AFTER_DAYS
        detail = date ? "last verified #{date.iso8601}#{" (#{age} days ago)" if stale}" : "never verified"
        Check.new(agent: adapter_class.agent_name, status: stale ? :drift : :pass,
                  claim: "verified within #{STALE_AFTER_DAYS} days", detail:)
      end
    end
  end
end
