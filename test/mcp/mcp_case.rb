# frozen_string_literal: true

require "open3"
require "test_helper"
require "timeout"

# Calls the tools of a server that was started in Records::PROJECT, or runs a real one.
class McpCase < HomeTest
  include FakeSecrets
  include ToolRecords

  MCP = Sessions::MCP
  COMMAND = [RbConfig.ruby, "-I#{ROOT}/lib", "#{ROOT}/exe/agent-sessions", "mcp"].freeze

  Answer = Data.define(:text, :failed) do
    def rows = text[%r{^<quoted-logs>\n(.*)^</quoted-logs>$}m, 1].to_s.lines.map { |line| JSON.parse(line) }
    def cursor = text.lines.last[/"cursor": "(.+)"/, 1]
    def column(name) = rows.filter_map { |row| row[name] }
  end

  private

  def everywhere! = @everywhere = true

  def attempt(tool, **arguments)
    scope = MCP::Scope.new(PROJECT, everywhere: @everywhere || false, env:)
    params = JSON.parse(JSON.generate(name: tool, arguments:))
    result = MCP::Protocol.new(scope).answer("tools/call", params).call
    text = result[:content].first[:text]
    assert_operator text.bytesize, :<=, MCP::Page::BYTES
    Answer.new(text, result[:isError])
  end

  def ask(...) = attempt(...).tap { |answer| refute answer.failed, answer.text }
  def refusal(...) = attempt(...).tap { |answer| assert answer.failed, answer.text }.text

  def pages(tool, **arguments)
    all = [ask(tool, **arguments)]
    all << ask(tool, **arguments, cursor: all.last.cursor) while all.last.cursor
    all
  end

  # All that the tools tell of the home, with +query+ as the search.
  def everything(query)
    ids = pages(:list_sessions).flat_map { |page| page.column("id") }
    ids.each { |id| ids.concat(ask(:list_sessions, subagents_of: id).column("id")) }
    [*pages(:list_sessions), *pages(:search_sessions, query:, in: Sessions::Search::PLACES),
     *pages(:file_changes, diff: true), *pages(:usage, by: %w[session model project]),
     *ids.product([true, false]).flat_map { |id, full| pages(:read_session, id:, full:) }].map(&:text).join("\n")
  end

  def write_subagent(records, parent: "s1", id: "a1")
    marked = records.map { |record| { **record, isSidechain: true, agentId: id, sessionId: parent } }
    write_lines(".claude/projects/-srv-shop/#{parent}/subagents/agent-#{id}.jsonl", marked)
  end

  def project = path("shop").tap { |folder| FileUtils.mkdir_p(File.join(folder, ".git")) }

  def server_env = { **env, "LANG" => "C", "LC_ALL" => "C" }

  def request(id, method, params = nil) = { jsonrpc: "2.0", id:, method:, params: }.compact
  def tool_request(id, name, **arguments) = request(id, "tools/call", { name:, arguments: })
end
