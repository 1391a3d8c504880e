# frozen_string_literal: true

require "test_helper"

class OpenclawTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets
  include PiEntries

  LOGS = ".openclaw/agents/main/sessions"
  SCHEMA = <<~SQL.gsub("TABLE", "TABLE IF NOT EXISTS")
    CREATE TABLE session_nodes (session_key PRIMARY KEY, current_session_id, label, display_name);
    CREATE TABLE session_windows (session_id PRIMARY KEY, session_key, created_at, spawned_by);
    CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, created_at, PRIMARY KEY (session_id, seq));
    CREATE TABLE session_transcript_archives (session_id, session_key, archive_name, archive_blob, created_at);
    CREATE TABLE session_transcript_cold_archives (session_id, archive_name, archive_blob);
  SQL

  def test_only_what_a_person_typed_is_a_prompt
    about = ["Conversation info", "Sender"].map { "#{_1} (untrusted metadata):\n```json\n{}\n```" }.join("\n\n")
    typed = ["#{about}\n\nOne", "[Mon 2026-03-02 09:00 UTC] Two", "[draft] Three", "Conversation info, please",
             "[OpenClaw heartbeat poll]", "[Mon 2026-03-02 09:00 UTC] [cron:1 daily] Report"]
    relayed = %w[inter_session internal_system].map { |kind| spoken(kind, "user", "Relayed", provenance: { kind: }) }
    write_tables(session("s1", typed.map { |text| spoken(text, "user", text) } + relayed))
    log = healthy(:openclaw)

    assert_equal [["One", "Two", "[draft] Three", "Conversation info, please"], typed], [prompts(log), texts(log)[0, 6]]
  end

  def test_a_subagents_task_is_told_from_its_wrapping
    text = "[Subagent Context] Rules\n\n[Subagent Task]\n\nCount\n\nBegin. Execute the assigned task to completion."
    write_tables(session("s1", [spoken("1", "user", text)]))
    log = healthy(:openclaw)

    assert_equal [[text], [], %w[Count]], [texts(log), prompts(log), parts(log, :text).select(&:delegated?).map(&:text)]
  end

  def test_the_programs_own_replies_spend_nothing
    own = %w[delivery-mirror gateway-injected].map { spoken(_1, "assistant", "Hi", model: _1, usage: { input: 9 }) }
    write_tables(session("s1", [*own, entry("r", "reset"), spend("1", 1)]))

    assert_equal [%i[system system assistant], 1], [healthy(:openclaw).messages.map(&:role), total_input]
  end

  def test_commands_direct_and_through_tool_call
    inner = { tool: { name: "exec" }, result: { details: { exitCode: 3, durationMs: 500 } } }
    write_tables(session("s1", [called("1", "exec", command: "a"), answered("1", "exec", details: { exitCode: 2 }),
                                called("2", "exec", command: "b"),
                                answered("2", "exec", details: { status: "running" }),
                                called("3", "tool_call", id: "exec", args: { command: "c" }),
                                spoken("n", "custom", "", customType: "openclaw.nested-tool.v1"),
                                answered("3", "tool_call", details: inner)]))
    log = healthy(:openclaw)

    assert_equal 6, log.messages.size
    assert_equal([["a", :failed, 2, nil], ["b", :unanswered, nil, nil], ["c", :failed, 3, 0.5]],
                 log.tool_calls.map { |call| [call.command, call.status, call.exit_code, call.duration] })
  end

  def test_a_compressed_entry_is_read_and_scanned
    token = fake_token
    # Cutting the key across frames keeps it out of the stored bytes, as compression would.
    pieces = JSON.generate(spoken("1", "user", "Use #{token}")).partition(token[10, 10])
    write_tables(session("s1", []), event("s1", 1, event_zstd: pieces.map { zstd(_1) }.join))

    assert_equal [["Use #{token}"], %i[typed]], [prompts(healthy(:openclaw)), Sessions.secrets(env:).map(&:origin)]
  end

  def test_a_damaged_entry_is_reported_and_the_rest_is_read
    write_tables(session("s1", []), event("s1", 1, event_zstd: zstd("{}" * 9)[..-5]), event("s1", 2, event_json: "{"),
                 event("s1", 3, event_json: spend("3", 1)))
    log = reader(:openclaw)

    assert_equal [["Done 3"], 2], [texts(log), log.warnings.size]
  end

  def test_a_key_resumes_only_its_current_session_and_a_subagent_has_the_parent_of_its_time
    write_tables(session("old", [], key: "agent:main:main"), session("new", [], key: "agent:main:main", at: 60),
                 insert("session_nodes", session_key: "agent:main:main", current_session_id: "new",
                                         display_name: "main"))
    write_tables(session("a", [], at: 30, spawned_by: "agent:main:main"),
                 session("b", [], at: 90, spawned_by: "agent:main:main"), agent: "helper")
    old, new = %w[old new].map { |id| healthy(:openclaw, id) }

    assert_equal [%w[a], %w[b], nil], [subagent_ids(old), subagent_ids(new), new.session.title]
    assert_equal [nil, %w[openclaw tui --session agent:main:main]], [old.resume_command, new.resume_command]
  end

  def test_entries_that_were_moved_out_are_read_once_also_from_an_archive
    log = ->(id, *inputs) { zstd(jsonl([header(id), *inputs.map { spend(_1.to_s, _1) }])) }
    write_tables(session("reset", [spend("2", 2), spend("4", 4)]), retired("reset", log.call("reset", 1, 2)),
                 retired("deleted", log.call("deleted", 8)), window("blob"), cold("blob", log.call("blob", 16)),
                 window("file"), cold("file", nil))
    write("#{LOGS}/cold/file.jsonl.zst", log.call("file", 32))
    write("#{LOGS}/deleted.jsonl.deleted.1.zst", log.call("deleted", 8))
    expected = { "blob" => [16], "deleted" => [8], "file" => [32], "reset" => [1, 2, 4] }
    assert_equal [expected, [PROJECT], 63], [inputs, sessions(:openclaw).map(&:project_path).uniq, total_input]

    archive
    @env = { "HOME" => vault }
    assert_equal expected, inputs
  end

  def test_a_cold_file_that_is_gone_or_no_log_is_reported
    write_json(".openclaw/agents/main/agent/models.json", { key: fake_token })
    write_tables(window("a"), cold("a", nil), window("b"), cold("b", nil, "models.json"))

    assert_equal([1, 1], %w[a b].map { |id| reader(:openclaw, id).tap(&:messages).warnings.grep(/gone/).size })
    assert_equal 0, Sessions.secrets(env:).count
  end

  def test_earlier_schemas
    sql(".openclaw/agents/a/agent/openclaw-agent.sqlite", "CREATE TABLE auth_profile_store (store_json);")
    sql(".openclaw/agents/b/agent/openclaw-agent.sqlite",
        "CREATE TABLE transcript_events (session_id, seq, event_json, created_at);" \
        "#{event("s1", 0, event_json: spend("1", 7))}")

    assert_equal({ "s1" => [7] }, inputs)
  end

  def test_retired_files_join_their_session_and_a_trace_is_none
    { "s1.jsonl.reset.2026-03-01" => [1, 2], "s1.jsonl" => [2, 4], "s1.trajectory.jsonl" => [8],
      "s2.jsonl.deleted.2026-03-01" => [16], "s3-topic-7.jsonl" => [32] }.each do |name, spent|
      write_lines("#{LOGS}/#{name}", spent.map { spend(_1.to_s, _1) })
    end
    write_json("#{LOGS}/sessions.json",
               { "k" => { sessionId: "s3", sessionFile: "C:\\x\\s3-topic-7.jsonl", label: "Topic", inputTokens: 99 } })
    topic = reader(:openclaw, "s3")

    assert_equal [{ "s1" => [1, 2, 4], "s2" => [16], "s3-topic-7" => [32] }, 55], [inputs, total_input]
    assert_equal %w[Topic k], [topic.session.title, topic.resume_command.last]
  end

  def test_an_imported_file_is_read_only_if_the_database_has_no_entries
    write_tables(session("a", [spend("new", 1)]), window("b"))
    %w[a b].each { |id| write_lines("#{LOGS}/#{id}.jsonl", [header(id), spend(id, 20)]) }

    assert_equal({ "a" => [1], "b" => [20] }, inputs)
  end

  def test_the_variables_that_move_the_store
    { ".openclaw" => "usual", ".clawdbot" => "early", ".openclaw-work" => "work", "h/.openclaw" => "home",
      "state" => "state" }.each { |base, id| write("#{base}/agents/main/sessions/#{id}.jsonl", "") }
    { {} => %w[early usual], { "OPENCLAW_PROFILE" => "work" } => %w[work], { "OPENCLAW_HOME" => path("h") } => %w[home],
      { "OPENCLAW_STATE_DIR" => path("state"), "OPENCLAW_PROFILE" => "work" } => %w[state] }.each do |set, found|
      @env = { "HOME" => home, **set }
      assert_equal found, ids(:openclaw), set
    end
  end

  def test_a_loose_log_is_told_from_pis
    use_samples("openclaw/2026.6.11")
    FileUtils.cp(sessions(:openclaw).first.path, outside("sent.jsonl"))

    assert_equal :openclaw, Sessions.find(outside("sent.jsonl"), env:).agent
  end

  def test_credentials_are_neither_scanned_nor_archived
    token = fake_token
    write_tables(session("s1", []), "CREATE TABLE auth_profile_store AS SELECT '#{token}' store_json;")
    %w[openclaw.json .env credentials/a.json agents/main/agent/models.json agents/main/agent/auth-profiles.json]
      .each { |name| write_json(".openclaw/#{name}", { token: }) }
    sql(".openclaw/state/openclaw.sqlite", "CREATE TABLE device_auth_tokens AS SELECT '#{token}' token;")

    assert_equal [0, 1, false], [Sessions.secrets(env:).count, archive.copies.size, bytes_in(vault).include?(token)]
  end

  def test_a_rewrite_of_old_rows_resets_a_cursor
    write_tables(session("s1", Array.new(20) { spend(_1.to_s, 1) }),
                 "CREATE TABLE transcript_rewrite_watermarks AS SELECT 's1' session_id, 'a' generation;")
    cursor = reader(:openclaw).read_from.cursor
    write_tables("UPDATE transcript_events SET event_json = replace(event_json, 'Done', 'Other') WHERE seq = 1;",
                 "UPDATE transcript_rewrite_watermarks SET generation = 'b';")

    assert_predicate reader(:openclaw).read_from(cursor), :reset?
  end

  def test_a_subagent_is_not_given_to_a_file_that_began_after_it
    %w[new child].each { |id| write_lines("#{LOGS}/#{id}.jsonl", [header(id)]) }
    write_json("#{LOGS}/sessions.json",
               { "main" => { sessionId: "new", sessionStartedAt: millis(60) },
                 "sub" => { sessionId: "child", sessionStartedAt: millis(30), spawnedBy: "main" } })

    assert_equal [[], "main"], [subagent_ids(healthy(:openclaw, "new")), reader(:openclaw, "child").session.parent_id]
  end

  def test_a_checkpoint_is_part_of_its_session
    write_lines("#{LOGS}/s1.checkpoint.0a1b2c3d.jsonl", [header("s1"), spend("1", 1), spend("2", 2)])
    write_lines("#{LOGS}/s1.jsonl", [header("s1"), spend("2", 2), spend("4", 4)])

    assert_equal [{ "s1" => [1, 2, 4] }, 7], [inputs, total_input]
  end

  private

  def inputs = ids(:openclaw).to_h { |id| [id, healthy(:openclaw, id).messages.map { _1.usage.input }] }

  def write_tables(*script, agent: "main")
    sql(".openclaw/agents/#{agent}/agent/openclaw-agent.sqlite", SCHEMA + script.join)
  end

  def event(session_id, seq, **cells) = insert("transcript_events", session_id:, seq:, created_at: millis(1), **cells)

  def window(session_id, key: session_id, at: 0, **more)
    insert("session_windows", session_id:, session_key: key, created_at: millis(at), **more)
  end

  def session(id, entries, **more)
    window(id, **more) + [header(id), *entries].map.with_index { |event_json, seq| event(id, seq, event_json:) }.join
  end

  def retired(session_id, archive_blob)
    insert("session_transcript_archives", session_id:, archive_name: "#{session_id}.jsonl.deleted.1.zst", archive_blob:)
  end

  def cold(session_id, archive_blob, archive_name = "#{session_id}.jsonl.zst")
    insert("session_transcript_cold_archives", session_id:, archive_name:, archive_blob:)
  end

  # A frame with one block that is stored as it is.
  def zstd(text) = [0xFD2FB528, 0xA0, text.bytesize].pack("VCV") + [(text.bytesize << 3) | 1].pack("V")[0, 3] + text.b
end
