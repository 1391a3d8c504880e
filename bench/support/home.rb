# frozen_string_literal: true

require "fileutils"
require "json"

module Bench
  # A seeded home with known totals, made on first use and then kept.
  class Home
    ROOT = ENV.fetch("BENCH_DIR", File.expand_path("../../tmp/bench", __dir__))
    GLOBS = { claude: ".claude/projects/*/*.jsonl", codex: ".codex/sessions/*/*/*/*.jsonl" }.freeze
    CALL_MARKS = { claude: '"type":"tool_use"', codex: '"type":"function_call",' }.freeze
    BUCKETS = %w[input output cache_read cache_creation reasoning].freeze

    def self.logs(megabytes) = new("logs-#{megabytes}", "make_home.py", "--mb", megabytes)
    def self.real(megabytes) = new("real-#{megabytes}", "make_home.py", "--mb", megabytes, "--models", "--real")
    def self.one_session(megabytes) = new("one-#{megabytes}", "make_home.py", "--mb", megabytes * 2, "--one-file")
    def self.small_sessions(count) = new("small-#{count}", "make_home.py", "--mb", 0, "--small", count)
    def self.databases(sessions) = new("databases-#{sessions}", "make_databases.py", sessions)

    # With real models. Its recent part begins 12 hours before it is made, so it is made again before that is a day.
    def self.recent(megabytes)
      totals = File.join(ROOT, "recent-#{megabytes}", "totals.json")
      File.delete(totals) if File.exist?(totals) && Time.now - File.mtime(totals) > 10 * 3600
      new("recent-#{megabytes}", "make_home.py", "--mb", megabytes, "--models", "--recent", 1)
    end

    attr_reader :path

    def initialize(name, generator, *arguments)
      @path = File.join(ROOT, name)
      generate(generator, arguments) unless File.exist?(File.join(path, "totals.json"))
      @totals = JSON.parse(File.read(File.join(path, "totals.json")))
      @tool_calls = {}
    end

    def env = { "HOME" => path }
    def rare_word = @totals.fetch("rare_word")
    def total(key, *agents) = agents.flatten.sum { |agent| @totals.fetch(agent.to_s).fetch(key.to_s, 0) }
    def files(agent) = Dir.glob(GLOBS.fetch(agent), base: path).map { |name| File.join(path, name) }

    # Counted in the files' own bytes.
    def tool_calls(agent = nil)
      return GLOBS.keys.sum { |each_agent| tool_calls(each_agent) } unless agent

      @tool_calls[agent] ||= files(agent).sum do |file|
        File.foreach(file, mode: "rb").count { |line| line.include?(CALL_MARKS.fetch(agent)) }
      end
    end

    # Whether rows with a count under each bucket's name add up to the truth.
    def tokens?(rows, *agents)
      BUCKETS.all? { |bucket| rows.sum { |row| (row[bucket] || row[bucket.to_sym]).to_i } == total(bucket, agents) }
    end

    private

    def generate(generator, arguments)
      warn "generating #{path}"
      FileUtils.rm_rf(path)
      script = File.expand_path("../#{generator}", __dir__)
      system("python3", "-B", script, path, *arguments.map(&:to_s), exception: true)
    end
  end
end
