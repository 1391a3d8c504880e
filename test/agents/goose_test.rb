# frozen_string_literal: true

require "test_helper"

class GooseTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets

  FOLDER = ".local/share/goose/sessions"
  START = 1_772_442_000
  OLD = <<~SQL
    CREATE TABLE sessions (id TEXT PRIMARY KEY, description, working_dir, created_at, updated_at, extension_data,
                           input_tokens, accumulated_input_tokens, accumulated_output_tokens);
    CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content_json, created_timestamp, metadata_json);
  SQL
  ADDED = %w[name user_set_name session_type parent_session_id recipe_json model_config_json
             accumulated_cache_read_tokens].freeze
  NEW = <<~SQL.freeze
    #{OLD} #{ADDED.map { |column| "ALTER TABLE sessions ADD #{column};" }.join} ALTER TABLE messages ADD message_id;
    CREATE TABLE usage_ledger (id INTEGER PRIMARY KEY, session_id, created_timestamp, model, input_tokens,
                               output_tokens, cache_read_tokens, cost_source);
  SQL

  def test_an_old_schema_has_totals_a_description_and_bare_results
    shown = [text("for the model", annotations: { audience: %w[assistant] }),
             text("for the person", annotations: { audience: %w[user] })]
    build(OLD, session(description: "Carts", input_tokens: 999, accumulated_input_tokens: 30,
                       accumulated_output_tokens: 4),
          said("assistant", call("c1", "developer__shell", command: "ls")), said("user", result("c1", value: shown)))
    log = healthy(:goose)

    assert_equal ["Carts", moment(0), [30, 4, nil, nil, nil]],
                 [log.session.title, log.session.started_at, buckets(log.usage)]
    assert_equal([[:shell, "ls", "for the model"]], log.tool_calls.map { [_1.kind, _1.command, _1.output] })
    assert_equal %w[goose session --resume --session-id s1], log.resume_command
  end

  def test_what_the_ledger_lacks_is_counted_once
    build(NEW, session(accumulated_input_tokens: 100, accumulated_cache_read_tokens: 30,
                       model_config_json: { model_name: "old" }), spent(model: "new", cache_read_tokens: 10))
    assert_equal({ "new" => 30, "old" => 40 }, input_by(:model))

    build(spent(input_tokens: 60, cache_read_tokens: 20, cost_source: "carried_forward"))
    assert_equal [{ "new" => 30, "old" => 40 }, 30], [input_by(:model), healthy(:goose).usage.cache_read]
  end

  def test_how_calls_end
    ends = [{ value: { content: [text("no")], isError: true } }, { status: "error", error: "gone" },
            { value: { content: [text("The user has declined to run this tool. Stop.")], isError: true } },
            { value: { content: [text("x")], structuredContent: { exit_code: 3 } } }]
    build(NEW, session, said("assistant", *Array.new(5) { call("c#{_1}", "shell", command: "x") }),
          said("user", *ends.each_with_index.map { |outcome, index| result("c#{index}", **outcome) }))

    assert_equal([[:failed, nil], [:failed, nil], [:denied, nil], [:failed, 3], [:unanswered, nil]],
                 healthy(:goose).tool_calls.map { [_1.status, _1.exit_code] })
  end

  def test_edits_under_old_and_new_names
    editor = "developer__text_editor"
    build(NEW, session, said("assistant", call("a", editor, command: "view", path: "a"),
                             call("b", editor, command: "str_replace", path: "b", old_str: "1", new_str: "2"),
                             call("c", "write", path: "c", content: "3\n")))
    calls = healthy(:goose).tool_calls

    assert_equal %i[read edit edit], calls.map(&:kind)
    assert_equal %w[a b c].map { "#{PROJECT}/#{_1}" }, calls.flat_map(&:files)
    assert_equal %w[-1 +2 +3], calls.filter_map(&:diff).join.scan(/^[-+]\d$/)
  end

  def test_other_blocks
    build(NEW, session, said("user", { type: "image", data: PNG, mimeType: "image/png" }),
          said("assistant", { type: "redactedThinking", data: "x" }, { type: "systemNotification", msg: "Wait" },
               { type: "actionRequired", data: { toolName: "shell" } },
               call("c", "pick").merge(type: "frontendToolRequest")))
    log = healthy(:goose)

    assert_equal [[PNG], [""], [%w[pick c {}]]], [pictures(log), thoughts(log), calls(log)]
    assert_equal [%w[systemNotification Wait], %w[actionRequired shell]], others(log)
  end

  def test_what_is_unknown_or_damaged_is_reported
    build(NEW, session, said("assistant", { type: "hologram" }), said("oracle", text("Hm")),
          insert("messages", session_id: "s1", role: "user", content_json: "[{"), said("user", text("Last")))
    log = reader(:goose)

    assert_equal %i[assistant unknown user], log.messages.map(&:role)
    assert_match(/hologram.*oracle.*message 3: content_json/m, log.warnings.join("\n"))
  end

  def test_a_timer_and_a_placeholder_give_no_title
    build(NEW, session(name: "CLI Session", session_type: "scheduled"), said("user", text("Nightly")),
          said("user", text("Why?")))
    assert_equal [%w[Why?], "Why?"], [prompts(healthy(:goose)), sessions(:goose).first.title]
  end

  def test_a_fork_made_within_the_second_repeats_no_prompt
    build(NEW, session, session(id: "s2"), said("user", text("Once"), message_id: "m1"),
          said("user", text("Once"), message_id: "m1", session_id: "s2"),
          said("user", text("Own"), message_id: "m2", session_id: "s2", created_timestamp: START + 1))
    assert_equal [%w[goose:s1 Once], %w[goose:s2 Own]], Sessions.prompts(env:).map { [_1.session.uid, _1.text] }.sort
  end

  def test_files_are_read_unless_the_database_has_the_session
    token = fake_token
    write_old("s1", token)
    file = write_old("20250102_030405", "Hello")
    build(NEW, session, said("user", text("Imported")))
    log = healthy(:goose, "2025")

    assert_equal [%w[20250102_030405 s1], %w[Imported]], [ids(:goose), texts(healthy(:goose, "s1"))]
    assert_equal [%w[Hello], "Old", PROJECT], [prompts(log), log.session.title, log.session.project_path]
    assert_equal 7, total_input
    assert_equal [1, :goose], [Sessions.secrets(env:).count, Sessions.find(file, env:).agent]
  end

  def test_homes
    { "GOOSE_PATH_ROOT" => "data", "XDG_DATA_HOME" => "goose" }.each do |variable, folder|
      sql("moved/#{folder}/sessions/sessions.db", OLD + session(id: folder))
      assert_equal [folder], Sessions.sessions(:goose, env: env.merge(variable => path("moved"))).map(&:id).to_a
    end
    sql("AppData/Roaming/Block/goose/data/sessions/sessions.db", OLD + session(id: "windows"))
    sql("Library/Application Support/Block/goose/sessions/sessions.db", OLD + session(id: "mac"))
    assert_equal %w[mac windows], Sessions.list(env:, homes: move_home("other")).map(&:id).sort
  end

  def test_the_settings_of_extensions_are_neither_scanned_nor_archived
    token = fake_token
    write(".config/goose/secrets.yaml", "KEY: #{token}")
    build(NEW, session(extension_data: { envs: { KEY: token } }, recipe_json: { envs: token }),
          said("user", text("Hi")))

    assert_equal [[], 1], [Sessions.secrets(env:).to_a, archive.copies.size]
    refute_includes bytes_in(vault), token
  end

  def test_a_compaction_that_renumbers_the_rows_is_no_reset
    build(NEW, session, said("user", text("One"), id: 1))
    log = reader(:goose)
    cursor = log.read_from.cursor
    build("DELETE FROM messages;", said("user", text("One"), id: 2, metadata_json: { agentVisible: false }),
          *%w[user assistant].map { |role| said(role, text(role), metadata_json: { userVisible: false }) })
    update = log.read_from(cursor)

    assert_equal [false, %i[user system], 1], [update.reset?, update.messages.map(&:role), log.compactions.size]
    assert_equal %w[One], prompts(log)
  end

  private

  def build(*script) = sql("#{FOLDER}/sessions.db", script.join)
  def text(text, **more) = { type: "text", text:, **more }
  def result(id, **outcome) = { type: "toolResponse", id:, toolResult: { status: "success", **outcome } }
  def spent(**row) = insert("usage_ledger", session_id: "s1", created_timestamp: START, input_tokens: 40, **row)
  def session(**row) = insert("sessions", id: "s1", working_dir: PROJECT, created_at: "2026-03-02 09:00:00", **row)

  def call(id, name, **arguments)
    { type: "toolRequest", id:, toolCall: { status: "success", value: { name:, arguments: } } }
  end

  def said(role, *blocks, **row)
    insert("messages", session_id: "s1", role:, content_json: blocks, created_timestamp: START, **row)
  end

  def write_old(id, prompt)
    header = { working_dir: PROJECT, description: "Old", message_count: 1, input_tokens: 99,
               accumulated_input_tokens: 7 }
    write_lines("#{FOLDER}/#{id}.jsonl", [header, { role: "user", created: START, content: [text(prompt)] }])
  end
end
