# frozen_string_literal: true

require "fileutils"
require "minitest/autorun"
require "stringio"
require "tmpdir"

require "agent_sessions"

# Code that ignores `env:` finds an empty home, never the developer's own.
ENV["HOME"] = Dir.mktmpdir("decoy").tap { |decoy| Minitest.after_run { FileUtils.rm_rf(decoy) } }
require_relative "../tools/agent_variables"
AgentVariables.found_in(ENV).each { |name| ENV.delete(name) }

# The seconds after which a test takes something to hang. TEST_SLOWNESS is for an emulator.
PATIENCE = 60 * Integer(ENV.fetch("TEST_SLOWNESS", 1))

Dir.glob("support/*.rb", base: __dir__).each { |file| require_relative file }

# Each test has an empty home of its own.
class HomeTest < Minitest::Test
  include Collector
  include Databases
  include Homes
  include Records

  Sessions = Agent::Sessions
  Run = Data.define(:status, :out, :err) do
    def json = JSON.parse(out)
  end

  def teardown
    FileUtils.rm_rf(@home) if @home
  end

  private

  def sessions(agent) = Sessions.sessions(agent, env:).to_a

  def reader(agent, id = nil, **options)
    found = sessions(agent).find { |session| id.nil? || session.id.include?(id) }
    Sessions.read(found || flunk("#{agent} does not list #{id || "a session"}"), **options)
  end

  def cli(*argv, **options)
    stdout, stderr = Array.new(2) { StringIO.new(+"") }
    status = Sessions::CLI.new(argv, env:, stdout:, stderr:, **options).run
    Run.new(status, stdout.string, stderr.string)
  end
end
