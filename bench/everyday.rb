# frozen_string_literal: true

module Bench
  # Everyday commands, each against the work that it should not much exceed.
  class Everyday
    def initialize(report)
      @report = report
    end

    def run(home)
      sessions = home.total(:sessions, Home::GLOBS.keys)
      rare = ["search", home.rare_word]
      %w[project repo branch].each { |key| compare(home, ["usage", "--by", key], %w[usage]) { _1.include?("TOTAL") } }
      compare(home, %w[search the], rare) { |out| out.count("\n") > sessions }
      compare(home, %w[list --long], %w[list]) { |out| out.count("\n") == sessions + 1 }
      compare(home, %w[list --limit 20], nil) { |out| out.count("\n") == 20 }
      compare(home, %w[show latest], nil) { |out| out.include?("Assistant") }
      against_rg(home, rare)
    end

    private

    def against_rg(home, argv)
      return @report.skipped("rg", "not on PATH, and RG is not set") unless Programs.find("rg")

      expected = home.total(:rare_word_messages, Home::GLOBS.keys)
      found = -> { printed(home, argv).b.scan(home.rare_word).size >= expected }
      @report.compare("search for a rare word", found, "rg -F" => -> { Programs.rg(home, home.rare_word).any? })
    end

    # With no +other+, it is against Ruby's own start.
    def compare(home, argv, other)
      against = other ? -> { !printed(home, other).empty? } : -> { Programs.ruby(home, "-e", "0").empty? }
      @report.compare(argv.join(" "), -> { yield printed(home, argv).b }, (other&.first || "ruby -e 0") => against)
    end

    def printed(home, argv) = Programs.ruby(home, Programs::EXE, *argv)
  end
end
