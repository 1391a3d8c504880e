# frozen_string_literal: true

require "date"
require "json" unless Object.autoload?(:JSON)
require "pathname"
require "time"
require "uri" unless Object.autoload?(:URI)

require_relative "sessions/version"
require_relative "sessions/errors"
require_relative "sessions/model/json_shape"
require_relative "sessions/model/usage"
require_relative "sessions/model/part"
require_relative "sessions/model/message"
require_relative "sessions/model/compaction"
require_relative "sessions/model/diagnostic"
require_relative "sessions/model/session"
require_relative "sessions/native"
require_relative "sessions/stores/catalog"
require_relative "sessions/queries/queries"
require_relative "sessions/sharing/sharing"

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

    # The name of the file that a constant is in.
    # @api private
    def self.file_of(constant) = constant.to_s.gsub(/(?<=[a-z])(?=[A-Z])/, "_").downcase

    # By folder.
    {
      "." => %i[Adapters CLI MCP Readers],
      "archive" => %i[Archive ArchiveFolder ArchiveReport ArchiveRoutes],
      "compat" => %i[Sqlite],
      "model" => %i[Change Count Marks Node Prompt RoundTrip ToolCall Update],
      "native" => %i[Bridge],
      "queries" => %i[Checkout Details Estimate Finder Limit Match MatchIndexes Period Prices Progress PromptQuery
                      Repositories Request RequestQuery Resumption Search Selection Tail ToolQuery ToolReport Troubles
                      UsageQuery UsageReport Workspace],
      "sharing" => %i[Export PrivateFile Secret SecretScan],
      "stores" => %i[AgeCheck Audit Check Copies DeepCheck EnvOverride Home HomeExpansion HomeResolver Homes Listings
                     Location LooseLog ProjectPath Store]
    }.each do |folder, names|
      names.each { |name| autoload name, File.expand_path("sessions/#{folder}/#{file_of(name)}", __dir__) }
    end
    autoload :VERIFIED_ON, File.expand_path("sessions/adapters", __dir__)

    extend Catalog
    extend Queries
    extend Sharing
  end
end
