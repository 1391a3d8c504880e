# frozen_string_literal: true

require "date"
require "json"
require "pathname"
require "time"
require "uri" unless Object.autoload?(:URI)

require_relative "sessions/version"
require_relative "sessions/errors"
require_relative "sessions/usage"
require_relative "sessions/part"
require_relative "sessions/message"
require_relative "sessions/compaction"
require_relative "sessions/session"
require_relative "sessions/native"
require_relative "sessions/catalog"
require_relative "sessions/queries"
require_relative "sessions/sharing"

# The namespace that this gem shares with its siblings.
module Agent
  # Finds, lists, audits and reads the session logs of AI coding agents.
  #
  # Every method that takes +env:+ uses that Hash in place of the process's environment.
  #
  # @example
  #   session = Agent::Sessions.find("latest")
  #   Agent::Sessions.read(session).each_message { |message| puts message.text }
  module Sessions
    # +doctor+ calls an adapter stale this many days after it was last verified.
    STALE_AFTER_DAYS = 90

    {
      Adapters: "adapters", AgeCheck: "age_check", Audit: "audit", Bridge: "bridge", CLI: "cli", Check: "check",
      DeepCheck: "deep_check", EnvOverride: "env_override", Finder: "finder", HomeExpansion: "home_expansion",
      HomeResolver: "home_resolver", Location: "location", Match: "match", Node: "node", Period: "period",
      Progress: "progress", Readers: "readers", RoundTrip: "round_trip", Search: "search", Selection: "selection",
      Sqlite: "sqlite", Store: "store", Troubles: "troubles", UsageQuery: "usage_query",
      UsageReport: "usage_report", VERIFIED_ON: "adapters", Workspace: "workspace",
      Export: "export", PrivateFile: "private_file", Secret: "secret", SecretScan: "secret_scan"
    }.each { |name, file| autoload name, File.join(__dir__, "sessions", file) }

    extend Catalog
    extend Queries
    extend Sharing
  end
end
