# frozen_string_literal: true

module Bench
  # Times jobs side by side, and prints a line for each. A job returns whether its answer was right.
  class Report
    ROUNDS = Integer(ENV.fetch("BENCH_ROUNDS", 5))

    def initialize
      @wrong = []
    end

    def right? = @wrong.empty?

    def heading(text) = puts("", text)

    # The median wall time of each job. They take turns, so that a busy moment does not favour one.
    def time(jobs, rounds: ROUNDS)
      times = Array.new(rounds) { jobs.map { |name, job| seconds(name, &job) } }
      jobs.keys.zip(times.transpose.map { |own| own.sort[(rounds - 1) / 2] }).to_h
    end

    def compare(name, ours, others)
      times = time({ name => ours, **others })
      own = times.delete(name)
      against = times.map do |other, time|
        format("%<ratio>.2fx %<other>s (%<time>.3f s)", ratio: time / own, other:, time:)
      end
      line(name, format("%.3f s", own), *against)
    end

    def line(name, *figures)
      puts "  #{name.ljust(38)} #{figures.join("   ")}#{"   WRONG" if @wrong.include?(name)}"
    end

    def check(name, right) = right || (@wrong << name)

    def skipped(name, reason) = puts("  #{name.ljust(38)} skipped: #{reason}")

    private

    def seconds(name)
      GC.start
      start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
      right = yield
      (Process.clock_gettime(Process::CLOCK_MONOTONIC) - start).tap do
        warn "  WRONG answer from #{name}" unless right || @wrong.include?(name)
        check(name, right)
      end
    end
  end
end
