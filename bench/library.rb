# frozen_string_literal: true

module Bench
  # The Ruby API in this process, against plain Ruby.
  class Library
    Sessions = Agent::Sessions
    AGENTS = Home::GLOBS.keys.freeze
    PROJECTS = 40

    def initialize(report)
      @report = report
    end

    def reading(home)
      AGENTS.each do |agent|
        baseline = -> { home.files(agent).each { |file| File.foreach(file, encoding: "UTF-8") { JSON.parse(_1) } } }
        jobs = read_jobs(home, agent).merge(lesser_jobs(home, agent))
        jobs.each { |name, job| @report.compare("#{agent} #{name}", job, "baseline" => baseline) }
      end
    end

    def listing(home)
      AGENTS.each do |agent|
        baseline = { "baseline" => -> { home.files(agent).each { |file| File.stat(file).mtime } } }
        listed = -> { Sessions.sessions(agent, env: home.env).sum(&:bytes) == home.total(:bytes, agent) }
        @report.compare("#{agent} sessions", listed, baseline)
        @report.compare("#{agent} projects", -> { Sessions.projects(agent, env: home.env).size == PROJECTS }, baseline)
      end
    end

    def databases(home)
      %i[opencode cursor_ide].each do |agent|
        jobs = query_jobs(home, agent).merge(read_jobs(home, agent).slice("each_message"))
        jobs.each { |name, job| @report.compare("#{agent} #{name}", job, {}) }
      end
    end

    private

    def readers(home, agent) = Sessions.sessions(agent, env: home.env).map { |session| Sessions.read(session) }

    def lesser_jobs(home, agent)
      spoken = ->(reader) { reader.each_message(tools: false).count(&:text) }
      rare = ->(reader) { reader.prompts.count { |prompt| prompt.text.include?(home.rare_word) } }
      some = 1...home.total(:messages, agent)
      { "each_message(tools: false)" => -> { some.cover?(readers(home, agent).sum(&spoken)) },
        "prompts" => -> { readers(home, agent).sum(&rare) == home.total(:rare_word_messages, agent) } }
    end

    def read_jobs(home, agent)
      expected = home.total(:messages, agent)
      count = ->(use) { readers(home, agent).sum { |reader| reader.each_message.count(&use) } == expected }
      {
        "each_message" => -> { count.call(->(message) { message.text && message.parts.each(&:text) }) },
        "each_message, raw" => -> { count.call(->(message) { message.raw.key?("type") }) },
        "reader.usage" => -> { home.tokens?([readers(home, agent).map(&:usage).reduce(:+).to_h], agent) }
      }
    end

    def query_jobs(home, agent)
      env = home.env
      {
        "sessions" => -> { Sessions.sessions(agent, env:).count == home.total(:sessions, agent) },
        "usage" => -> { home.tokens?([Sessions.usage(agent:, env:).total.to_h], agent) },
        "search" => -> { Sessions.search(home.rare_word, agent:, env:).count == home.total(:rare_word_messages, agent) }
      }
    end
  end
end
