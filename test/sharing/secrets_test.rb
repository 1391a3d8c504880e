# frozen_string_literal: true

require "test_helper"

class SecretsTest < HomeTest
  include Databases
  include FakeSecrets

  SIDECAR = ".claude/projects/-srv-shop/s1"
  HISTORIES = %w[.claude/history.jsonl .codex/history.jsonl .local/share/amp/history.jsonl .gemini/tmp/shop/logs.json
                 .qwen/tmp/shop/logs.json .grok/sessions/shop/prompt_history.jsonl .claude/paste-cache/a.txt
                 .copilot/command-history-state.json .local/state/opencode/prompt-history.jsonl].freeze
  CREDENTIALS = %w[.claude/.credentials.json .claude.json .claude/settings.json .codex/auth.json .codex/config.toml
                   .gemini/oauth_creds.json .qwen/oauth_creds.json .pi/agent/auth.json .grok/auth.json
                   .local/share/amp/secrets.json .local/share/opencode/auth.json .copilot/config.json
                   .cursor/cli-config.json].freeze

  def test_a_key_that_the_store_split_or_spelled_as_bytes_is_found
    split, printed = Array.new(2) { fake_token }
    halves = [split[0, 12], split[12..]].map { |text| { content: { type: "text", text: } } }
    updates = [*halves.map { |half| { sessionUpdate: "agent_message_chunk", **half } },
               { sessionUpdate: "tool_call_update", status: "completed", rawOutput: { output: printed.bytes } }]
    write_json(".grok/sessions/shop/s1/summary.json", {})
    write_lines(".grok/sessions/shop/s1/updates.jsonl", updates.map { |update| { params: { update: } } })

    assert_equal [split, printed].map { _1[-4..] }.sort, cli("secrets", "--json").json.map { _1["preview"][-4..] }.sort
  end

  def test_a_row_says_what_where_and_how_often
    token = fake_token
    file = write_claude([claude_user("hello"), claude_user("use\n#{token}"), claude_reply("got #{token}")])
    place = { "agent" => "claude", "uid" => "claude:s1", "path" => file, "line" => 2, "row" => nil }
    run = cli("secrets", "--json")
    assert_equal [{ "kind" => "github-token", "preview" => "#{token[0, 7]}********#{token[-4..]}", "origin" => "typed",
                    "count" => 2, "synced" => false, **place,
                    "locations" => [{ **place, "count" => 2, "synced_to" => [] }] }], run.json
    assert_equal 1, run.status
    assert_match(/Rotate/, run.err)
    assert_includes cli("secrets").out, "typed, 2 times\n  claude:s1  #{file}:2\n"
  end

  def test_finds_what_no_message_shows
    write_claude([{ type: "queue-operation", content: fake_token },
                  claude_user([{ type: "tool_result", content: "ok" }], toolUseResult: { stdout: "a\n#{fake_token}" }),
                  %({"type":"user","message":{"content":"a\\n#{fake_token})])
    write_lines("#{SIDECAR}/subagents/agent-a1.jsonl", [claude_reply(fake_token)])
    write("#{SIDECAR}/tool-results/b1.txt", "one\ntwo\n#{fake_token}\n")
    assert_equal [["s1.jsonl", 1, :typed], ["s1.jsonl", 2, :tool], ["s1.jsonl", 3, :typed],
                  ["agent-a1.jsonl", 1, :assistant], ["b1.txt", 3, :tool]], places
  end

  def test_scans_prompt_histories
    HISTORIES.each { |name| write_lines(name, [{ text: "a\n#{fake_token}" }]) }
    assert_equal HISTORIES.map { [path(_1), :typed] }.sort, secrets.map { [_1.locations.first.path, _1.origin] }.sort
  end

  def test_scans_a_compressed_rollout
    file = write_codex([codex_message("user", fake_token)])
    File.binwrite("#{file}.zst", zstd_frame(File.binread(file)))
    File.delete(file)
    assert_equal [["#{File.basename(file)}.zst", 2, :typed]], places
  end

  def test_never_opens_credentials
    use_samples(CURRENT)
    CREDENTIALS.each { |name| write_json(name, { token: fake_token }) }
    write_claude([claude_user("hello")])
    FileUtils.mkdir_p(path("#{SIDECAR}/tool-results"))
    File.symlink(path(CREDENTIALS.first), path("#{SIDECAR}/tool-results/b1.txt"))
    assert_empty secrets
  end

  def test_never_reads_the_credentials_that_share_a_database_with_sessions
    use_samples("cursor_ide/reconstructed", "opencode/2.2.5")
    sql("#{CURSOR_IDE}/User/globalStorage/state.vscdb",
        insert("ItemTable", key: "cursorAuth/accessToken", value: fake_token))
    sql(".local/share/opencode/opencode.db",
        "DROP TABLE IF EXISTS account; CREATE TABLE account (token); #{insert("account", token: fake_token)}")

    assert_equal [0, "no secrets found\n"], cli("secrets").to_h.values_at(:status, :err)
  end

  def test_a_filter_applies_to_the_shared_history_too
    write_claude([claude_user("hello")], id: thread_id(1))
    old = write_claude([claude_user(fill("npm_{a36}"), cwd: "/srv/other")], id: thread_id(2))
    File.utime(Time.at(0), Time.at(0), old)
    write_lines(".claude/history.jsonl", [{ display: fake_token, sessionId: thread_id(1) },
                                          { display: fill("hf_{a34}"), sessionId: thread_id(2) }])
    assert_equal 3, secrets.size
    [{ project: PROJECT }, { since: "1d" }].each do |filter|
      found = secrets(**filter).map { |secret| [secret.kind, secret.locations.first.uid] }
      assert_equal [["github-token", "claude:#{thread_id(1)}"]], found
    end
    assert_empty secrets(agent: :codex)
    assert_equal 1, secrets(limit: 1).size
  end

  def test_says_when_the_store_is_synced
    write_lines("Dropbox/claude/history.jsonl", [{ display: fake_token }])
    File.symlink(path("Dropbox/claude"), path(".claude"))
    assert_equal [true], cli("secrets", "--json").json.map { _1["synced"] }
    assert_includes cli("secrets").out, "synced to dropbox"
  end

  def test_an_unreadable_store_is_not_a_clean_one
    write(".local/share/opencode/opencode.db", "not a database" * 100)
    run = cli("secrets", "--json")
    assert_equal [2, []], [run.status, run.json]
    assert_includes run.err, "opencode.db"
  end

  def test_the_shapes_and_the_docs_cover_every_kind
    assert_equal Sessions::Secret.kinds.sort, fakes_of_every_kind.map(&:kind).uniq.sort
    docs = File.read(File.join(ROOT, "docs/export.md"), encoding: "UTF-8")
    assert_empty(Sessions::Secret.kinds.reject { |kind| docs.include?("`#{kind}`") })
  end

  private

  def secrets(**options) = Sessions.secrets(env:, **options)

  def places = secrets.map { |secret| secret.locations.first.then { [File.basename(_1.path), _1.line, secret.origin] } }

  # Stored blocks of 16 bytes, whose headers break up any key for a scan that does not decompress.
  def zstd_frame(bytes)
    blocks = bytes.scan(/.{1,16}/mn)
    framed = blocks.map { |block| [block.size << 3].pack("V")[0, 3] + block }
    ["28b52ffd0000"].pack("H*") + framed.join + ["010000"].pack("H*")
  end
end
