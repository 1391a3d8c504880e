# frozen_string_literal: true

require "test_helper"

class HermesTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets

  START = 1_772_442_000
  COUNTERS = "model, input_tokens, output_tokens, reasoning_tokens, estimated_cost_usd, actual_cost_usd, " \
             "billing_base_url"
  SCHEMA = <<~SQL.freeze
    CREATE TABLE sessions (id TEXT PRIMARY KEY, source, title, cwd, git_branch, started_at, ended_at, end_reason,
                           parent_session_id, model_config, chat_id, #{COUNTERS});
    CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_calls, tool_call_id, timestamp,
                           finish_reason, active DEFAULT 1, compacted DEFAULT 0);
    CREATE TABLE session_model_usage (session_id, task, last_seen, #{COUNTERS});
  SQL
  COMPACT = "UPDATE messages SET active = 0, compacted = 1 WHERE active;"
  SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] So far\n\n--- END OF CONTEXT SUMMARY — respond below ---"

  def test_two_compactions_whose_copies_have_new_times_and_shortened_results
    head = ->(output) { [user("A"), calling("c1", "terminal"), answer("c1", output)] }
    build(session, head.call("long"), turn("B"), turn("Go on"),
          COMPACT, head.call("cut"), user(SUMMARY), reply("b"), turn("Go on"), turn("Go on"), turn("C"),
          COMPACT, head.call("cut"), reply(SUMMARY), turn("C"), turn("A"))
    log = healthy(:hermes)

    assert_equal ["A", "B", "Go on", "Go on", "C", "A"], prompts(log)
    assert_equal [[["c1", "long", false]], 2], [results(log), log.compactions.size]
    assert_equal ["b", "go on", "go on", "c", "a"], log.messages.select { _1.role == :assistant }.map(&:text) - [""]
  end

  def test_a_summary_that_is_joined_to_a_copy_or_to_a_new_message
    joined = "[PRIOR CONTEXT — for reference]\nLook\n\n[END OF PRIOR CONTEXT — SUMMARY BELOW]\n\n#{SUMMARY}"
    build(session, turn("A"), user("B"), calling("c1", "terminal", content: "Look"), answer("c1", "ok"),
          COMPACT, user("A"), calling("c1", "terminal", content: joined), answer("c1", "ok"), reply("b"),
          COMPACT, user("#{SUMMARY}\n\nNew"), reply("new"))
    log = healthy(:hermes)

    assert_equal [%w[A B New], 1, 1, 2], [prompts(log), calls(log).size, results(log).size, log.compactions.size]
    assert_equal [[:system, SUMMARY]], dialogue(log).values_at(5)
  end

  def test_copies_are_known_by_their_times_where_the_ends_do_not_meet
    build(session, turn("A"), turn("B"), reply(""), COMPACT, user(SUMMARY, timestamp: START + 99),
          user("B", timestamp: START + 99.000001), reply("b", timestamp: START + 99.000002), turn("A"))
    assert_equal %w[A B A], prompts(healthy(:hermes))
  end

  def test_a_turn_that_was_taken_back_is_an_event_and_a_reset
    database = build(session, turn("A"), turn("B"))
    log = reader(:hermes)
    cursor = log.read_from.cursor
    sql(database, "UPDATE messages SET active = 0 WHERE id > 2")

    assert_equal [%w[A a], true], [texts(log), log.read_from(cursor).reset?]
    assert_equal(%w[A a B b], reader(:hermes, include_events: true).messages.map { _1.raw["content"] })
  end

  def test_the_meanings_of_a_parent
    build(session(end_reason: "compression", ended_at: START + 50, git_branch: "main"), turn("A"),
          session(id: "old", end_reason: "branched", ended_at: START),
          child("next", started_at: START + 50), child("helper", started_at: START + 10),
          child("fork", parent_session_id: "old"), child("marked", model_config: { _branched_from: "s1" }),
          child("orphan", parent_session_id: nil, model_config: { _delegate_from: "gone" }),
          user("A", session_id: "next", timestamp: START + 1), user("B", session_id: "next", timestamp: START + 60))

    assert_equal({ "helper" => "s1", "orphan" => "gone" }, sessions(:hermes).to_h { [_1.id, _1.parent_id] }.compact)
    assert_equal PROJECT, reader(:hermes, "helper").session.project_path
    assert_equal "main", reader(:hermes, "s1").session.branch
    assert_equal %w[A B], Sessions.prompts(env:).map(&:text).sort
  end

  def test_usage_by_model_repeats_the_totals_and_side_tasks_add_to_them
    rows = { "a" => ["", 60], "b" => ["", 30], "eyes" => ["vision", 5], "namer" => ["title_generation", 2] }
    sums = rows.map do |model, (task, input_tokens)|
      insert("session_model_usage", session_id: "s1", model:, task:, input_tokens:)
    end
    build(session(model: "first", input_tokens: 100, output_tokens: 9, reasoning_tokens: 4), sums)

    assert_equal({ "a" => 60, "b" => 30, "first" => 10, "eyes" => 5 }, input_by(:model))
    assert_equal [105, 5, nil, nil, 4], buckets(healthy(:hermes).usage)
  end

  def test_the_actual_cost_wins_and_zeros_are_no_usage
    build("DROP TABLE session_model_usage;", session(input_tokens: 1, estimated_cost_usd: 2.5, actual_cost_usd: 1.5),
          session(id: "s2", input_tokens: 0, estimated_cost_usd: 0.0))
    assert_equal [1.5, nil], [healthy(:hermes, "s1").usage.cost, healthy(:hermes, "s2").usage]
  end

  def test_how_calls_end
    ends = [%({"output":"no","exit_code":1,"error":null}\n\nA note), { error: "missing" }, { error: nil, output: "x" },
            { output: "", exit_code: -1, error: "BLOCKED: User denied", status: "blocked" },
            %(<untrusted_tool_result source="web">\nData only.\n\n{"success":false}\n</untrusted_tool_result>),
            "[Tool execution cancelled — terminal was skipped]"]
    build(session, ends.each_with_index.map { |text, id| [calling("c#{id}", "terminal"), answer("c#{id}", text)] })
    calls = healthy(:hermes).tool_calls

    assert_equal %i[failed failed ok denied failed unanswered], calls.map(&:status)
    assert_equal [[1], "no\nA note"], [calls.filter_map(&:exit_code), calls.first.output]
  end

  def test_a_patch_of_several_files
    patch = "*** Begin Patch\n*** Update File: a\n@@\n-1\n+2\n*** Add File: b\n+3\n*** End Patch"
    build(session, calling("c", "patch", { mode: "patch", patch: }),
          answer("c", { success: true, files_modified: ["#{PROJECT}/a"], files_created: ["#{PROJECT}/b"] }))
    assert_equal %W[#{PROJECT}/a #{PROJECT}/b], healthy(:hermes).tool_calls.first.files
  end

  def test_who_wrote_a_users_row
    skill = %([IMPORTANT: The user has invoked the "plan" skill]\nText\nThe user has provided the following ) \
            "instruction alongside the skill invocation: the cart"
    picture = { type: "image_url", image_url: { url: PNG_URL } }
    blocks = "\0json:#{JSON.generate([{ type: "text", text: "See" }, picture])}"
    texts = ["[IMPORTANT: Background process 1 ended]", "[System: Go on]", skill, "[System note: Late]\n\nHi", blocks.b]
    build(session, texts.map { user(_1) }, session(id: "timer", source: "cron"), user("Daily", session_id: "timer"))
    log = healthy(:hermes, "s1")

    assert_equal [["/plan the cart", "Hi", "See"], [PNG]], [prompts(log), pictures(log)]
    assert_empty prompts(healthy(:hermes, "timer"))
  end

  def test_what_is_unknown_or_damaged_is_reported
    build(session, said("oracle", "Hm"), reply("Kept", tool_calls: "[{"))
    log = reader(:hermes)
    assert_equal [[:unknown, "Hm"], [:assistant, "Kept"]], dialogue(log)
    assert_match(/oracle.*tool_calls/m, log.warnings.join)
  end

  def test_old_files_are_listed_once_and_stand_in_for_missing_rows
    files = %w[s1 empty 20260102_030405_ab].flat_map { |id| write_old(id) }
    FileUtils.rm(files.delete_at(4))
    build(session, user("Row"), session(id: "empty"))

    assert_equal %w[20260102_030405_ab empty s1], ids(:hermes)
    assert_equal([%w[Snapshot], %w[Line], %w[Row]], ids(:hermes).map { |id| prompts(healthy(:hermes, id)) })
    assert_equal Time.local(2026, 1, 2, 3, 4, 5), reader(:hermes, "2026").session.started_at
    assert_equal [:hermes], files.map { |file| Sessions.find(file, env:).agent }.uniq
  end

  def test_homes_and_profiles
    sql("moved/state.db", SCHEMA + session)
    sql("moved/profiles/work/state.db", SCHEMA + session(id: "s2"))
    env["HERMES_HOME"] = path("moved")
    assert_equal([%w[hermes chat --resume s1], %w[hermes chat --resume s2 --profile=work]],
                 %w[s1 s2].map { |id| reader(:hermes, id).resume_command })

    archive
    sql("AppData/Local/hermes/state.db", SCHEMA + session(id: "windows"))
    assert_equal %w[s1 s2 windows], Sessions.list(env:, homes: [vault, move_home("other")]).map(&:id).sort
  end

  def test_credentials_are_neither_scanned_nor_archived
    token = fake_token
    url = "https://example.com/?key=#{token}"
    %w[.env auth.json config.yaml sessions/request_dump_s1_1.json profiles/work/.env]
      .each { write(".hermes/#{_1}", token) }
    build(session(billing_base_url: url, chat_id: token), user("Hi"),
          insert("session_model_usage", session_id: "s1", billing_base_url: url))

    assert_equal [[], 1], [Sessions.secrets(env:).to_a, archive.copies.size]
    refute_includes bytes_in(vault), token
  end

  def test_a_session_in_two_profiles_is_read_from_the_one_that_went_on
    start = SCHEMA + session + user("Both")
    sql(".hermes/state.db", start)
    sql(".hermes/profiles/work/state.db", start + user("Later"))
    assert_equal [%w[s1], %w[Both Later]], [ids(:hermes), prompts(healthy(:hermes))]
  end

  private

  def build(*script) = sql(".hermes/state.db", SCHEMA + script.join)
  def session(**row) = insert("sessions", id: "s1", source: "cli", cwd: PROJECT, started_at: START, **row)
  def child(id, **row) = session(id:, cwd: nil, parent_session_id: "s1", **row)
  def user(text, **row) = said("user", text, **row)
  def reply(text, **row) = said("assistant", text, **row)
  def turn(text) = [user(text), reply(text.downcase)]
  def answer(id, content) = said("tool", content, tool_call_id: id)

  def said(role, content, **row)
    insert("messages", session_id: "s1", role:, content:, timestamp: START + (@clock = @clock.to_i + 1), **row)
  end

  def calling(id, name, input = {}, content: "")
    reply(content, tool_calls: [{ id:, function: { name:, arguments: JSON.generate(input) } }])
  end

  def write_old(id)
    snapshot = { session_start: TIME, last_updated: TIME, messages: [{ role: "user", content: "Snapshot" }] }
    [write_lines(".hermes/sessions/#{id}.jsonl", [{ role: "session_meta" }, { role: "user", content: "Line" }]),
     write_json(".hermes/sessions/session_#{id}.json", snapshot)]
  end
end
