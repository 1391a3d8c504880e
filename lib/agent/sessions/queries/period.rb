# frozen_string_literal: true

module Agent
  module Sessions
    # A span of time, from +since+ up to but not including +until+. Either end may be open.
    class Period
      # Seconds in each unit of a duration such as +30d+.
      UNITS = { "h" => 3600, "d" => 86_400, "w" => 604_800 }.freeze
      # @api private
      FORMS = "forms like 12h, 30d, 2w, 2026-03-01, today, monday"
      DAYS_AGO = { "today" => 0, "yesterday" => 1 }.freeze
      private_constant :DAYS_AGO

      # @return [Array(Time, Time)] the start and the end, each +nil+ if open
      attr_reader :bounds

      # A date is a day in the local zone, and as the end it is included.
      # @param start [Time, Date, String, nil] a String is a duration before +now+, a date, a date and a time,
      #   +today+, +yesterday+, or a weekday for the latest one, which may be today
      # @param finish [Time, Date, String, nil]
      # @raise [ArgumentError] for a String in none of those forms
      def initialize(start, finish, now: Time.now)
        @now = now
        @bounds = [time(start, 0), time(finish, 1)].freeze
      end

      # @return [Boolean]
      def cover?(time) = reaches?(time) && (bounds.last.nil? || time < bounds.last)

      # @api private
      def open? = bounds.none?

      # @return [Boolean] whether +time+ is not before the start
      def reaches?(time) = bounds.first.nil? || time >= bounds.first

      private

      def time(value, days_later)
        case value
        when nil, Time then value
        when DateTime then value.to_time
        when Date then (value + days_later).then { |day| Time.local(day.year, day.month, day.day) }
        when /\A(\d+)([hdw])\z/ then @now - (Regexp.last_match(1).to_i * UNITS.fetch(Regexp.last_match(2)))
        when /\A\d{4}-\d\d-\d\d\z/ then time(Date.iso8601(value), days_later)
        when /\A\d{4}-\d\d-\d\d[T ]\d\d:\d\d/ then Date.iso8601(value[0, 10]) && Time.parse(value)
        else time(day_named(value), days_later)
        end
      end

      def day_named(value)
        today = @now.getlocal.to_date
        name = value.to_s.downcase
        return today - DAYS_AGO[name] if DAYS_AGO.key?(name)

        weekday = Date::DAYNAMES.index { |day| [day, day[0, 3]].map(&:downcase).include?(name) }
        raise ArgumentError, "invalid time #{value.inspect} (use #{FORMS})" unless weekday

        today - ((today.wday - weekday) % 7)
      end
    end
  end
end
