# frozen_string_literal: true

module Bench
  # Estimates against ccusage's, and what a question about a short period costs.
  class Costs
    TOLERANCE = 0.01

    def initialize(report)
      @report = report
    end

    def estimates(home)
      return @report.skipped("ccusage", "not on PATH, and CCUSAGE is not set") unless Programs.find("ccusage")

      theirs = Programs.ccusage_costs(home)
      Programs.ours(home, "usage", "--by", "model").each do |row|
        model, ours = row.values_at("group", "estimated_cost")
        @report.line(model, format("$%.2f", ours), comparison(ours, theirs[model]))
      end
    end

    def recent(home)
      sessions = Programs.ours(home, "list", "--since", "1d").size
      usage = -> { Programs.ours(home, "usage", "--since", "1d").sum { |row| row["sessions"] } == sessions }
      list = -> { Programs.ours(home, "list", "--since", "1d").size == sessions }
      @report.compare("usage --since 1d, #{sessions} sessions", usage, "list --since 1d" => list)
    end

    private

    def comparison(ours, theirs)
      return "ccusage has no price" unless theirs&.positive?

      share = (ours / theirs) - 1
      format("%<percent>+.2f%% against ccusage ($%<theirs>.2f)%<mark>s",
             percent: share * 100, theirs:, mark: share.abs > TOLERANCE ? "   DIFFERS" : "")
    end
  end
end
