# frozen_string_literal: true

require "rbconfig"

module Bench
  # Runs our command and its peers as whole processes, with an empty environment and, where possible, no network.
  module Programs
    LIB = File.expand_path("../../lib", __dir__)
    EXE = File.expand_path("../../exe/agent-sessions", __dir__)
    OFFLINE = (system("unshare", "-n", "true", err: File::NULL) ? %w[unshare -n] : []).freeze

    module_function

    # A peer is on PATH, or named by the variable that is its name in capitals.
    def find(name)
      on_path = ENV.fetch("PATH").split(File::PATH_SEPARATOR).map { |folder| File.join(folder, name) }
      [ENV.fetch(name.upcase, nil), *on_path].compact.find { |path| File.file?(path) && File.executable?(path) }
    end

    def run(home, *command, env: {})
      IO.popen([home.env.merge(env), *OFFLINE, *command, { unsetenv_others: true, err: File::NULL }], &:read)
    end

    def ruby(home, *arguments) = run(home, RbConfig.ruby, "-I#{LIB}", *arguments)

    def ours(home, *arguments) = JSON.parse(ruby(home, EXE, *arguments, "--json"))

    def rg(home, word) = run(home, find("rg"), "-F", "-uu", "-g*.jsonl", word, home.path).lines

    # The cache reads that a peer counts, which every peer reports in the same sense.
    def ccusage(home, agents)
      only = agents.one? ? [agents.first.to_s] : []
      output = run(home, find("ccusage"), *only, "daily", "--json", "--offline", "--timezone", "UTC")
      JSON.parse(output).dig("totals", "cacheReadTokens")
    end

    # Dollars by model.
    def ccusage_costs(home)
      days = JSON.parse(run(home, find("ccusage"), "daily", "--json", "--offline", "--timezone", "UTC")).fetch("daily")
      by_model = days.flat_map { |day| day.fetch("modelBreakdowns") }.group_by { |model| model.fetch("modelName") }
      by_model.transform_values { |parts| parts.sum { |part| part.fetch("cost") } }
    end

    # Its cache is removed afterwards, so that every run is cold.
    def tokscale(home, agents)
      arguments = ["models", "--json", "--client", agents.join(","), "--home", home.path, "--no-spinner"]
      output = run(home, find("tokscale"), *arguments, env: { "TOKSCALE_PRICING_CACHE_ONLY" => "1" })
      JSON.parse(output)["totalCacheRead"]
    ensure
      FileUtils.rm_rf(File.join(home.path, ".config/tokscale"))
    end
  end
end
