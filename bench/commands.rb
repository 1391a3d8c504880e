# frozen_string_literal: true

module Bench
  # The command as a whole process, against other programs.
  class Commands
    AGENTS = Home::GLOBS.keys.freeze
    STANDARD_LIBRARIES = %w[-rjson -rdate -rtime -ruri -rpathname].freeze
    CLOCK = "Process.clock_gettime(Process::CLOCK_MONOTONIC)"

    def initialize(report)
      @report = report
    end

    def usage(home)
      peers = %w[ccusage tokscale].select { |peer| present?(peer) }
      [AGENTS, *AGENTS.map { |agent| [agent] }].each do |agents|
        flags = agents.one? ? ["--agent", agents.first.to_s] : []
        ours = -> { home.tokens?(Programs.ours(home, "usage", *flags), agents) }
        expected = home.total(:cache_read, agents)
        theirs = peers.to_h { |peer| [peer, -> { Programs.public_send(peer, home, agents) == expected }] }
        @report.compare("usage, #{agents.join(" and ")}", ours, theirs)
      end
    end

    def search(home)
      ours = -> { Programs.ours(home, "search", home.rare_word).size == home.total(:rare_word_messages, AGENTS) }
      # Codex writes each prompt twice.
      lines = home.total(:rare_word_messages, AGENTS, :codex)
      rg = -> { Programs.rg(home, home.rare_word).size == lines }
      @report.compare("search", ours, present?("rg") ? { "rg -F" => rg } : {})
    end

    def tools(home)
      calls = home.tool_calls
      @report.compare("tools", -> { Programs.ours(home, "tools").sum { |row| row["calls"] } == calls }, {})
      peak("tools, peak memory", home, :claude, "S.tools.total.calls == #{calls}")
    end

    def secrets(home)
      parse = "Dir.glob('.c*/**/*.jsonl', base: Dir.home) { |name| " \
              "File.foreach(File.join(Dir.home, name), encoding: 'UTF-8') { JSON.parse(_1) } }; print :parsed"
      @report.compare("secrets", -> { Programs.ours(home, "secrets").empty? },
                      "baseline" => -> { Programs.ruby(home, "-rjson", "-e", parse) == "parsed" })
    end

    def loading(home)
      script = "start = #{CLOCK}; require 'agent_sessions'; print #{CLOCK} - start"
      own = Array.new(30) { Float(Programs.ruby(home, *STANDARD_LIBRARIES, "-e", script)) }.sort[15]
      bare = @report.time({ bare: -> { Programs.ruby(home, "-e", "0").empty? } }, rounds: 30).fetch(:bare)
      share = format("1/%<part>.1f of ruby -e 0 (%<bare>.4f s)", part: bare / own, bare:)
      @report.line("require", format("%.4f s", own), share)
    end

    def memory(home)
      return @report.skipped("peak memory", "needs /proc") unless File.exist?("/proc/self/status")

      AGENTS.each do |agent|
        scripts(home, agent).each { |name, script| peak("#{agent} #{name}", home, agent, script) }
      end
    end

    private

    def present?(peer) = Programs.find(peer) || @report.skipped(peer, "not on PATH, and #{peer.upcase} is not set")

    # Each is true if its answer is right.
    def scripts(home, agent)
      matches = home.total(:rare_word_messages, agent)
      {
        "each_message" => "S.read(session).each_message.count(&:text) == #{home.total(:messages, agent)}",
        "reader.usage" => "S.read(session).usage.cache_read == #{home.total(:cache_read, agent)}",
        "usage" => "S.usage(agent: :#{agent}).total.cache_read == #{home.total(:cache_read, agent)}",
        "search" => "S.search('#{home.rare_word}', agent: :#{agent}).count == #{matches}",
        "reader.tool_calls" => "S.read(session).each_tool_call.count(&:output) == #{home.tool_calls(agent)}",
        "tool_calls" => "S.tool_calls(agent: :#{agent}).count(&:output) == #{home.tool_calls(agent)}",
        "export" => "File.open(File::NULL, 'w') { |null| S::CLI.new(['export', session.uid], stdout: null).run.zero? }"
      }
    end

    def peak(name, home, agent, script)
      program = "S = Agent::Sessions; session = S.sessions(:#{agent}).first; right = #{script}; " \
                "print File.read('/proc/self/status')[/VmHWM:\\s*(\\d+)/, 1] if right"
      kilobytes = nil
      job = -> { (kilobytes = Programs.ruby(home, "-ragent_sessions", "-e", program).to_i).positive? }
      time = @report.time({ name => job }, rounds: 3).fetch(name)
      @report.line(name, format("%.3f s", time), "#{(kilobytes * 1024 / 1e6).round} MB")
    end
  end
end
