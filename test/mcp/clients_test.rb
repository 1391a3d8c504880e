# frozen_string_literal: true

require_relative "mcp_case"

# The official SDKs, which tools/mcp_clients installs, against the real command.
class McpClientsTest < McpCase
  CLIENTS = ENV.fetch("MCP_CLIENTS", nil)
  TOOLS = %w[search_sessions list_sessions read_session file_changes usage].freeze
  CALLS = TOOLS.zip([{ query: "rounding" }, {}, { id: "s1", around: 1 }, { path: "cart.rb", diff: true },
                     { by: %w[session] }]).freeze

  { python: { "auto" => "2026-07-28", "legacy" => "2025-11-25" },
    typescript: { "auto" => "2026-07-28", "legacy" => "2025-11-25", "sdk-1" => "2025-11-25" } }.each do |sdk, modes|
    modes.each do |mode, version|
      define_method("test_the_#{sdk}_client_calls_each_tool_in_#{mode}_mode") do
        skip "set MCP_CLIENTS=$(tools/mcp_clients) to test with the official SDKs" unless CLIENTS
        secret = plant
        got = run_client(sdk, mode)
        texts = got["answers"].map { |answer| answer["text"] }

        assert_equal [version, TOOLS], got.values_at("version", "tools")
        assert_equal([false] * 5, got["answers"].map { |answer| answer["failed"] })
        texts.each { |text| assert_includes text, "Fix the rounding in € with [REDACTED:github-token]" }
        assert_includes texts[3], "+sum.round # [REDACTED:github-token]"
        refute_includes texts.join, secret[4, 8]
      end
    end
  end

  private

  def plant
    fake_token.tap do |secret|
      write_claude([claude_user("Fix the rounding in € with #{secret}", cwd: project),
                    *claude_edit("t1", "#{project}/cart.rb", "sum", "sum.round # #{secret}", cwd: project),
                    claude_reply("Done.", usage: { input_tokens: 5, output_tokens: 7 }, cwd: project)])
    end
  end

  def run_client(sdk, mode)
    inherited = ENV.to_h.slice("RUBYLIB", "GEM_HOME", "GEM_PATH", "LD_LIBRARY_PATH")
    server = { command: COMMAND.first, args: COMMAND.drop(1), cwd: project, env: inherited.merge(server_env) }
    client = sdk == :python ? ["#{CLIENTS}/python/bin/python", "client.py"] : %w[node client.cjs]
    out, err, status = Open3.capture3({ **env, "NODE_PATH" => "#{CLIENTS}/node_modules" }, *client,
                                      JSON.generate(server:, mode:, calls: CALLS), chdir: File.join(__dir__, "clients"))
    assert_predicate status, :success?, err
    JSON.parse(out.force_encoding("UTF-8"))
  end
end
