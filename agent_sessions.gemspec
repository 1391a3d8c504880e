# frozen_string_literal: true

require_relative "lib/agent/sessions/version"

Gem::Specification.new do |spec|
  spec.name = "agent_sessions"
  spec.version = Agent::Sessions::VERSION
  spec.authors = ["The agent_sessions contributors"]
  spec.license = "MIT"
  spec.summary = "Finds and reads the session logs of AI coding agents"
  spec.description = "Lists, reads, searches and totals the session logs of Claude Code, Codex and many other " \
                     "coding agents, from Ruby or the command line. An independent implementation of the " \
                     "agent_sessions 0.4 API, with a Rust core."
  spec.required_ruby_version = ">= 3.2"
  spec.metadata["rubygems_mfa_required"] = "true"

  rust = Dir.glob(%w[Cargo.{toml,lock} ext/*/{Cargo.toml,*.rb} ext/*/src/**/*], base: __dir__)
  ruby = Dir.glob(%w[lib/**/*.rb sig/**/*.rbs exe/* {README,CHANGELOG}.md LICENSE llm.txt], base: __dir__)
  spec.files = (rust + ruby).select { |path| File.file?(File.join(__dir__, path)) }
  spec.bindir = "exe"
  spec.executables = ["agent-sessions"]
  spec.extensions = ["ext/agent_sessions/extconf.rb"]
end
