# frozen_string_literal: true

require "digest"
require "test_helper"

class CursorTest < HomeTest
  include Conversations
  include Databases

  TRANSCRIPTS = ".cursor/projects/srv-shop/agent-transcripts"

  def setup
    @blobs = {}
  end

  def test_the_latest_root_gives_the_order
    blob(said("user", "Abandoned"))
    context = said("user", "<user_info>\nWorkspace Path: /srv/named\n</user_info>")
    again = said("user",
                 "<timestamp>Monday, Mar 2, 2026, 5:00 AM (UTC-4)</timestamp>\n<user_query>\nAgain\n</user_query>")
    write_chat(refs(said("system", "Rules"), context, again, said("assistant", "<think>Look</think>Done"), again),
               lastUsedModel: "fallback")
    log = healthy(:cursor)

    assert_equal [%i[user assistant user], %w[Again Again], %w[Look]],
                 [log.messages.map(&:role), prompts(log), thoughts(log)]
    assert_equal [moment(0), "fallback", nil], [log.messages.first.at, log.messages[1].model, log.usage]
    assert_equal "/srv/named", log.session.project_path
  end

  def test_tools_and_their_failures
    result = ->(id, **more) { { type: "tool-result", toolCallId: id, **more } }
    failed = { cursor: { highLevelToolCallResult: { isError: true } } }
    write_chat(refs(said("assistant", [{ type: "redacted-reasoning" },
                                       { type: "tool-call", toolCallId: "c1", toolName: "ls", args: {} }]),
                    said("tool", [result.call("c1", result: { a: 1 }), result.call("c2", result: "no", isError: true)]),
                    said("tool", [result.call("c3", experimental_content: [{ type: "text", text: "denied" }])],
                         providerOptions: failed)))
    log = healthy(:cursor)

    assert_equal [%w[ls c1 {}]], calls(log)
    assert_equal [["c1", '{"a":1}', false], ["c2", "no", true], ["c3", "denied", true]], results(log)
  end

  def test_archives_come_first_without_summaries_or_the_retained_tail
    one, two, three, four = %w[One Two Three Four].map { |text| said("user", text) }
    first, second = %w[A B].map { |text| said("user", "[Previous conversation summary]: #{text}") }
    archives = [refs(one, two) + field(4, blob(first)), refs(first, two, three) + field(4, blob(second))]
    write_chat(archives.map { |archive| field(13, blob(archive)) }.join + refs(second, three, four))
    log = healthy(:cursor)

    assert_equal [%w[One Two Three Four], 2], [texts(log), log.compactions.size]
  end

  def test_an_empty_chat_is_healthy_and_a_missing_blob_is_not
    write_chat("", id: "empty", latestRootBlobId: "")
    write_chat(field(1, "x" * 32) + refs(said("user", "Hello")))
    log = reader(:cursor, "s1")

    assert_empty healthy(:cursor, "empty").messages
    assert_equal [%w[Hello], 1], [texts(log), log.warnings.size]
  end

  def test_titles_projects_and_resuming
    root = refs(said("user", "Hello")) + field(9, "file:///srv/root")
    { "a" => "New Agent", "b" => "Stored", "c" => "Stored" }.each { |id, name| write_chat(root, id:, name:) }
    write_json(".cursor/chats/md5/c/meta.json", { title: "Beside", cwd: PROJECT })

    assert_equal([%w[Hello /srv/root], %w[Stored /srv/root], ["Beside", PROJECT]],
                 sessions(:cursor).sort_by(&:id).map { |session| [session.title, session.project_path] })
    assert_equal %w[cursor-agent --resume a], reader(:cursor, "/a").resume_command
  end

  def test_a_transcript_is_a_session_only_where_no_database_has_it
    write_chat(field(9, "file://#{PROJECT}"))
    sql("#{CURSOR_IDE}/User/globalStorage/state.vscdb",
        "CREATE TABLE cursorDiskKV (key, value); #{insert("cursorDiskKV", key: "composerData:editor", value: {})}")
    %w[s1/s1.jsonl editor/editor.jsonl own/own.jsonl own.txt flat.jsonl text/text.txt].each do |name|
      write("#{TRANSCRIPTS}/#{name}", "")
    end
    own = reader(:cursor, "own").session

    assert_equal %w[flat md5/s1 own text], ids(:cursor)
    assert_equal [PROJECT, :messages, ".jsonl"], [own.project_path, own.fidelity, File.extname(own.path)]
  end

  def test_a_transcript_in_json_lines
    write_lines("#{TRANSCRIPTS}/t/t.jsonl", [line("user", "<user_query>Hello</user_query>"),
                                             line("assistant", "Done\n\n[REDACTED]"), { type: "turn_ended" }])
    log = healthy(:cursor)

    assert_equal [%w[Hello], "Done", 2], [prompts(log), texts(log).last, log.messages.size]
  end

  def test_a_transcript_in_plain_text
    write("#{TRANSCRIPTS}/t.txt", "user:\n<user_query>\nHello\n</user_query>\n\nassistant:\n[Thinking] Look\n" \
                                  "[Tool call] ls\n  path: .\n[Tool result] ls\nDone\n")
    log = healthy(:cursor)

    assert_equal [%w[Hello], %w[Look], [["ls", nil, "path: ."]], "Done"],
                 [prompts(log), thoughts(log), calls(log), texts(log).last]
  end

  def test_subagents_in_a_database_or_only_in_a_transcript
    write_chat("", base: ".config/cursor")
    write_chat(refs(said("user", "Task")), id: "stored", base: ".config/cursor", subagentInfo: { parentAgentId: "s1" })
    %w[stored written].each { |id| write_lines("#{TRANSCRIPTS}/s1/subagents/#{id}.jsonl", [line("user", "Task")]) }
    log = healthy(:cursor, "s1")

    assert_equal %w[written md5/stored], subagent_ids(log)
    log.subagents.each do |child|
      assert_equal ["md5/s1", %w[Task], []], [child.session.parent_id, texts(child), prompts(child)]
    end
  end

  def test_every_usual_home_is_looked_at_unless_one_is_chosen
    %w[.cursor/chats/md5/a .config/cursor/chats/md5/b .cursor/acp-sessions/c moved/chats/md5/d]
      .each { |folder| write("#{folder}/store.db", "") }
    write("data/projects/p/agent-transcripts/e.jsonl", "")
    assert_equal %w[c md5/a md5/b], ids(:cursor)

    env.merge!("CURSOR_CONFIG_DIR" => path("moved"), "CURSOR_DATA_DIR" => path("data"))
    assert_equal %w[e md5/d], ids(:cursor)
  end

  def test_transcripts_outside_a_workspace_and_in_a_trusted_one
    write_lines(".cursor/projects/agent-transcripts/t1/t1.jsonl", [line("user", "One")])
    write_lines("#{TRANSCRIPTS}/t2/t2.jsonl", [line("user", "Two")])
    write_json(".cursor/projects/srv-shop/.workspace-trusted", { workspacePath: PROJECT })

    assert_equal({ "t1" => nil, "t2" => PROJECT }, sessions(:cursor).to_h { [_1.id, _1.project_path] })
  end

  def test_a_providers_error
    write_lines("#{TRANSCRIPTS}/t1/t1.jsonl",
                [line("user", "One"), { type: "turn_ended", status: "error", error: "out of quota" }])

    assert_provider_error :cursor, "out of quota"
  end

  def test_a_command_that_exits_with_an_error_has_failed
    write_chat(refs(*[0, 1].map { |code| said("tool", [{ type: "tool-result", result: "Exit code: #{code}\n" }]) }))

    assert_equal [false, true], error_marks(healthy(:cursor))
  end

  private

  def said(role, content, **more) = JSON.generate({ role:, content:, **more })
  def line(role, text) = { role:, message: { content: [{ type: "text", text: }] } }
  def blob(bytes) = Digest::SHA256.digest(bytes).tap { |id| @blobs[id.unpack1("H*")] = bytes.b }
  def refs(*messages) = messages.map { |message| field(1, blob(message)) }.join

  # A protobuf field of fewer than 128 bytes.
  def field(tag, bytes) = [(tag << 3) | 2, bytes.bytesize].pack("CC") + bytes.b

  def write_chat(root, id: "s1", base: ".cursor", **meta)
    settings = JSON.generate({ agentId: id, latestRootBlobId: blob(root).unpack1("H*"), **meta })
    sql("#{base}/chats/md5/#{id}/store.db",
        ["CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB); CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);",
         insert("meta", key: "0", value: settings.unpack1("H*")),
         *@blobs.map { |key, data| insert("blobs", id: key, data:) }].join)
  end
end
