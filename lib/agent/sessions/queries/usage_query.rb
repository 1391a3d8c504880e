# frozen_string_literal: true

module Agent
  module Sessions
    # One count of tokens. {Queries#usage} is the way to make one.
    class UsageQuery
      # What totals can be grouped by. Times are in the local zone.
      KEYS = %i[agent project model day month session week block repo branch].freeze

      # A row as the extension gives it. +times+ are a block's start and end, and the row's first request.
      Sum = Struct.new(:group, :sessions, :usage, :estimate, :times, :session)
      private_constant :Sum

      # @raise [ArgumentError] for a key that is not one of {KEYS}, or prices that {Prices} refuses
      def initialize(selection, by:, progress: nil, prices: nil, now: Time.now)
        @selection = selection
        @by = checked(Array(by).map(&:to_sym).uniq)
        @progress = progress || Progress.new
        @prices = Prices.from(prices)
        @now = now
      end

      # Sessions that the filters leave out are handed over too: the original of a copy may be in one.
      # @return [UsageReport]
      def report
        sessions = @selection.everywhere.reverse
        keys = @by.map { |key| key == :repo ? :project : key }
        found = Native.usage(Bridge.new(:requests, :subagents).pairs_for(sessions), @selection.in_place?(sessions),
                             keys, @selection.period.bounds, @prices.native, @progress.native)
        sums = sums_in(found)
        UsageReport.new(by: @by, rows: sums.map { |sum| row_for(sum) }, **found.slice(:sessions, :copies),
                        without_tokens: found[:without_tokens].to_h { |agent, *counts| [agent.to_sym, counts] },
                        troubles: @selection.troubles_with(found[:troubles]))
      end

      private

      # Each agent has blocks of its own.
      def checked(keys)
        return keys.include?(:block) ? keys | [:agent] : keys if keys.any? && (keys - KEYS).empty?

        raise ArgumentError, "cannot group by #{(keys - KEYS).first || "nothing"} (use #{KEYS.join(", ")})"
      end

      def sums_in(found)
        sums = found[:rows].zip(found[:owners]).map do |(values, sessions, usage, estimate, times), session|
          Sum.new(@by.zip(values).to_h, sessions, usage, Estimate.new(*estimate), times, session)
        end
        @by.include?(:repo) ? by_repository(sums) : sums
      end

      # A session has one project, so none is counted twice here.
      def by_repository(sums)
        projects = sums.filter_map { |sum| sum.group[:repo] }.uniq
        repositories = Repositories.new(projects, home: HomeResolver.home_set_in(@selection.env))
        sums.each { |sum| sum.group[:repo] &&= repositories.of(sum.group[:repo]) }
        sums.group_by(&:group).values.map { |parts| joined(parts) }.sort_by { |sum| sum.group.values.map(&:to_s) }
      end

      def joined(parts)
        Sum.new(parts.first.group, parts.sum(&:sessions), parts.sum(Usage.new, &:usage),
                parts.sum(Estimate.new, &:estimate), parts.map(&:times).min, parts.first.session)
      end

      def row_for(sum)
        row = UsageReport::Row.new(**sum.to_h.except(:times))
        @by.include?(:block) ? row.with(block: block_for(row, sum.estimate, *sum.times)) : row
      end

      def block_for(row, estimate, starts_at, ends_at, first_request_at)
        return unless starts_at && ends_at && first_request_at
        return UsageReport::Block.new(starts_at:, ends_at:) unless (starts_at...ends_at).cover?(@now)

        minutes = [([@now, *[@selection.period.bounds.last].compact].min - first_request_at) / 60, 1.0].max
        UsageReport::Block.new(starts_at:, ends_at:, seconds_left: (ends_at - @now).ceil,
                               tokens_per_minute: (row.tokens / minutes.to_r).round,
                               cost_per_hour: estimate.cost && (estimate.cost * 60 / minutes).round(6))
      end
    end
  end
end
