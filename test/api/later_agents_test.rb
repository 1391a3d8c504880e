# frozen_string_literal: true

require "open3"
require "test_helper"

class LaterAgentsTest < HomeTest
  OWN_GOOSE = <<~RUBY
    module Agent::Sessions::Adapters
      class Goose < Base
        agent :goose
        homedir :own, entry: { paths: "~/own" }
        store :logs, dir: "logs", glob: "*.jsonl", format: :jsonl
      end
    end
    Agent::Sessions.register(Agent::Sessions::Adapters::Goose)
    print Agent::Sessions.list(agent: :goose).map(&:uid), Agent::Sessions.locate(:goose).layers.map(&:kind)
  RUBY

  def test_they_come_after_the_eleven
    assert_equal %i[claude codex pi amp opencode cursor cursor_ide gemini qwen copilot grok vscode],
                 Sessions.agents.first(12)
    assert_same Sessions.registry[:goose], Sessions::Adapters::Goose
    assert_same Sessions.registry[:goose].reader_class, Sessions::Readers::Goose
  end

  def test_an_adapter_of_the_same_name_and_class_name_wins
    use_samples(CURRENT.grep(/goose/))
    write_lines("own/logs/mine.jsonl", [])
    printed, = Open3.capture2e(env, RbConfig.ruby, "-w", "-I#{ROOT}/lib", "-ragent_sessions", "-e", OWN_GOOSE)
    assert_equal '["goose:mine"][:logs]', printed
  end

  def test_the_homes_that_version_0_4_named_are_where_they_were
    found = %i[cline vibe hermes factory_droid].map do |name|
      Class.new(Sessions::Adapters::Base) { homedir name }.new(env:).base_dir
    end
    assert_equal %w[.cline .vibe .hermes .factory].map { path(_1) }, found
  end
end
