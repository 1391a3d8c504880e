# frozen_string_literal: true

require_relative "install_case"

class GitGemfileTest < InstallCase
  def test_installs_the_last_commit_and_works
    clone = File.join(scratch, "clone")
    succeed("git", "clone", "--quiet", ROOT, clone)
    succeed("git", "-C", clone, "checkout", "--quiet", "-B", "installed")
    File.write(File.join(scratch, "Gemfile"), "gem 'agent_sessions', git: #{clone.dump}, branch: 'installed'\n")
    env["BUNDLE_PATH"] = File.join(scratch, "bundle")
    reuse_compiled_dependencies
    succeed(*ruby_tool("bundle"), "install", with: build_env)

    bundled = [*ruby_tool("bundle"), "exec"]
    assert_lists_and_reads(command: [*bundled, "agent-sessions"], interpreter: [*bundled, "ruby"])
  end
end
