# frozen_string_literal: true

require "stringio"
require "tmpdir"

module Bench
  # Whether each command's time grows in step with the size of a store, for every agent.
  class Growth
    STORES = Dir.glob("*.py", base: File.join(__dir__, "stores")).map { File.basename(_1, ".py") } - ["common"]
    FACTOR = 10
    # Sessions, turns and subagents, for the smaller store. The larger has ten times as many of one.
    SHAPES = { "sessions" => [[150, 3, 0], 0], "turns" => [[2, 400, 0], 1], "subagents" => [[2, 3, 60], 2] }.freeze
    # A time this many times that of the smaller store is out of step, unless it is too short to tell.
    TOO_STEEP = 25
    SHORTEST = 0.15
    COMMANDS = { "list" => %w[list --long --json], "usage" => %w[usage --json], "search" => %w[search short. --json],
                 "prompts" => %w[prompts --json], "tools" => %w[tools], "secrets" => %w[secrets],
                 "export" => %w[export --all], "show" => %w[show latest], "archive" => %w[archive] }.freeze

    def initialize(report)
      @report = report
    end

    def run
      (ENV["STORES"]&.split(",") || STORES).product(SHAPES.keys) do |store, shape|
        counts, growing = SHAPES[shape]
        larger = counts.dup.tap { _1[growing] *= FACTOR }
        name = "#{store}, #{larger[growing]} #{shape}"
        small, large = [counts, larger].map { |sizes| times(name, store, sizes) }
        judge(name, small, large) if large
      end
    end

    private

    def judge(name, small, large)
      ratios = large.to_h { |command, seconds| [command, seconds / small[command]] }
      steep = ratios.select { |command, ratio| ratio > TOO_STEEP && large[command] > SHORTEST }
      @report.check(name, steep.empty?)
      steepest, ratio = (steep.empty? ? ratios : steep).max_by(&:last)
      @report.line(name, format("all %.2f s", large.values.sum), format("steepest %<ratio>.1fx", ratio:), steepest)
    end

    # The processor time of each command; nil if the agent has no subagents and they are what grows.
    def times(name, store, sizes)
      Dir.mktmpdir("growth") do |folder|
        home = File.join(folder, "home")
        system("python3", "-B", File.join(__dir__, "make_store.py"), home, store, *sizes.map(&:to_s), exception: true)
        totals = JSON.parse(File.read(File.join(home, "totals.json")))
        next if totals["subagents"] < sizes.last

        COMMANDS.to_h do |command, argv|
          seconds, out = timed([*argv, *(File.join(folder, "archive") if command == "archive")], home)
          @report.check(name, right?(command, out, totals) || warn("  WRONG answer from #{command} for #{name}"))
          [command, seconds]
        end
      end
    end

    def timed(argv, home)
      stdout = StringIO.new
      GC.start
      start = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
      status = Agent::Sessions::CLI.new(argv, env: { "HOME" => home }, stdout:, stderr: StringIO.new).run
      [Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) - start, (stdout.string if status.zero?)]
    end

    def right?(command, out, totals)
      case out && command
      when nil then false
      when "list" then JSON.parse(out).count { |row| row["parent_id"].nil? } == totals["sessions"]
      when "usage" then JSON.parse(out).sum { |row| row["output"].to_i } == totals["output"]
      when "search" then JSON.parse(out).size == totals["turns"] * 2
      when "export" then out.count("\n") == totals["turns"] * 2
      else true
      end
    end
  end
end
