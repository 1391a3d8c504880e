# frozen_string_literal: true

module Agent
  module Sessions
    Limit = Data.define(:agent, :name, :used_percent, :window_minutes, :resets_at, :recorded_at, :refused)

    # How much of an allowance was used at +recorded_at+, as the agent wrote it down. +refused+ is whether the reading
    # comes from a request that was turned down. +window_minutes+ and +resets_at+ are +nil+ if not recorded.
    class Limit
      include JsonShape

      # @return [Float] seconds since the reading
      def age(now = Time.now) = now - recorded_at

      # @return [Boolean] whether the window has ended since, so that +used_percent+ no longer holds
      def reset?(now = Time.now)
        resets_at ? resets_at <= now : !window_minutes.nil? && age(now) >= window_minutes * 60
      end

      # @param options [Hash, nil] +now:+ is the time that the age is counted to
      # @return [Hash{String => Object}] a row of <tt>limits --json</tt>
      def as_json(options = nil)
        now = options&.[](:now) || Time.now
        JsonShape.plain({ **to_h, age_seconds: age(now).round, reset: reset?(now) })
      end
    end
  end
end
