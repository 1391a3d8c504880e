# frozen_string_literal: true

require "test_helper"

class CrushTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets

  INDEX = ".local/share/crush/projects.json"
  SCHEMA = <<~SQL
    CREATE TABLE sessions (id TEXT PRIMARY KEY, parent_session_id, title, prompt_tokens, cost, summary_message_id,
                           created_at, updated_at);
    CREATE TABLE messages (id TEXT PRIMARY KEY, session_id, role, parts, model, created_at);
    CREATE TABLE files (id TEXT PRIMARY KEY, session_id, content);
  SQL

  def test_a_cost_counts_once_and_the_size_of_the_context_not_at_all
    build(session(cost: 0.75, prompt_tokens: 900), session(id: "m$$c", parent_session_id: "s1", cost: 0.25),
          session(id: "free", cost: 0))
    total = Sessions.usage(env:).total

    assert_equal([0.5, 0.25, nil], %w[s1 m$$c free].map { |id| healthy(:crush, id).usage&.cost })
    assert_equal [0.75, [nil] * 5], [total.cost, buckets(total)]
    assert_includes cli("usage").err, "no tokens recorded: crush (3 sessions)"
    assert_equal([%w[crush --session s1], nil], %w[s1 m$$c].map { |id| reader(:crush, id).resume_command })
  end

  def test_a_summary_and_the_prompt_that_is_sent_again
    resent = "The previous session was interrupted because it got too long, the initial user request was: `Go`"
    build(session(summary_message_id: "b", title: "New Session"), said("user", text("\n\nGo"), id: "z"),
          said("assistant", text("So far"), finish("end_turn"), id: "b"), said("user", text(resent), id: "a"))
    log = healthy(:crush)

    assert_equal [%i[user system user], %w[Go], 1], [log.messages.map(&:role), prompts(log), log.compactions.size]
    assert_equal "Go", log.session.title
  end

  def test_how_calls_end
    ends = [{ content: "no\nExit code 2\n\n<cwd>/srv</cwd>", metadata: '{"start_time":1000,"end_time":2500}' },
            { content: "Exit code 2\nfine" }, { content: "User denied permission", is_error: true },
            { content: "Command was aborted before completion" }]
    build(session, said("assistant", *Array.new(4) { call("c#{_1}", "bash", command: "x") }),
          *ends.each_with_index.map { |data, index| answer("c#{index}", "bash", **data) })

    assert_equal([[:failed, 2, 1.5], [:ok, nil, nil], [:denied, nil, nil], [:unanswered, nil, nil]],
                 healthy(:crush).tool_calls.map { [_1.status, _1.exit_code, _1.duration] })
  end

  def test_edits
    edits = [{ old_string: "1", new_string: "2" }]
    build(session, said("assistant", call("a", "multiedit", file_path: "/a", edits:),
                        call("b", "write", file_path: "/b", content: "4\n")),
          answer("a", "multiedit"), answer("b", "write", metadata: JSON.generate(diff: "@@ -1 +1 @@\n-3\n+4\n")))
    assert_equal %w[-1 +2 -3 +4], healthy(:crush).tool_calls.map(&:diff).join.scan(/^[-+]\d$/)
  end

  def test_attachments_and_the_persons_own_command
    build(session, said("user", part("binary", MIMEType: "image/png", Data: PNG), part("image_url", url: PNG_URL),
                        part("binary", Path: "notes.txt", MIMEType: "text/plain", Data: "eA=="),
                        part("shell_command", command: "ls", output: "a", exit_code: 0)),
          answer("c", "view", data: PNG, mime_type: "image/png"))
    log = healthy(:crush)

    assert_equal [[PNG] * 3, [%w[binary notes.txt]], []], [pictures(log), others(log), prompts(log)]
    assert_equal "$ ls\na", texts(log).first
  end

  def test_a_refused_request
    build(session, said("user", text("Go")), said("assistant", finish("error", message: "Bad Request", details: "no")))
    assert_provider_error(:crush, "Bad Request: no")
  end

  def test_an_unknown_part_and_a_damaged_index_are_reported
    build(session, said("assistant", part("hologram")))
    assert_match(/hologram/, reader(:crush).tap(&:messages).warnings.first)
    write(INDEX, "{]")
    assert_match(/projects\.json/, cli("list").err)
  end

  def test_a_reply_is_given_once_it_has_finished
    database = build(session, said("user", text("Go")), said("assistant", text("Do"), id: "r"))
    log = reader(:crush)
    first = log.read_from
    sql(database, "UPDATE messages SET parts = '#{JSON.generate([text("Done"), finish("end_turn")])}' WHERE id = 'r'")
    assert_equal [%w[Go], %w[Done]], ([first, log.read_from(first.cursor)].map { _1.messages.map(&:text) })
  end

  def test_a_database_that_several_folders_use_is_read_once
    build(session)
    list({ "#{path("shop")}/lib" => path("shop/.crush"), path("shop") => ".crush", "/gone" => "/gone/.crush" })
    assert_equal [path("shop")], sessions(:crush).map(&:project_path)
    list({ "/srv/a" => path("shop/.crush"), "/srv/b" => path("shop/.crush") })
    assert_equal [nil], sessions(:crush).map(&:project_path)
  end

  def test_variables_and_a_home_from_windows
    sql("shop/.crush/crush.db", SCHEMA + session)
    list({ 'C:\Users\dev\shop' => 'C:\Users\dev\shop\.crush' }, "AppData/Local/crush/projects.json")
    { "CRUSH_GLOBAL_DATA" => "AppData/Local/crush", "XDG_DATA_HOME" => "AppData/Local" }.each do |variable, folder|
      assert_equal 1, Sessions.sessions(:crush, env: env.merge(variable => path(folder))).count
    end
    assert_equal ['C:\Users\dev\shop'], Sessions.list(env:, homes: move_home("other")).map(&:project_path).to_a
  end

  def test_an_archive_has_projects_from_anywhere_and_never_leads_to_a_live_one
    live = %w[a b].map { |id| sql(outside("#{id}/.crush/crush.db"), SCHEMA + session(id:)) }
    list(%w[a b].to_h { |id| [outside(id), outside("#{id}/.crush")] })
    archive(project: outside("a"))
    assert_equal %w[a], Sessions.sessions(:crush, env: { "HOME" => vault }).map(&:id).to_a

    assert_equal [[], true], [archive.troubles.warnings, live.all? { File.exist?(_1) }]
    FileUtils.rm(live)
    assert_equal [outside("a"), outside("b")], Sessions.list(env:, homes: vault).map(&:project_path).sort
  end

  def test_an_archive_keeps_the_messages_that_were_deleted
    database = build(session, said("user", text("One")), said("user", text("Two"), id: "two"))
    archive
    sql(database, "DELETE FROM messages WHERE id = 'two'")
    archive
    assert_equal %w[One Two], Sessions.read("s1", env:, homes: vault).messages.map(&:text)
  end

  def test_the_versions_of_files_are_scanned_and_settings_are_not
    setting, edited = Array.new(2) { fake_token }
    [".local/share/crush", ".config/crush", "shop", "shop/.crush"].each { write_json("#{_1}/crush.json", key: setting) }
    build(session, insert("files", id: "f", session_id: "s1", content: edited))

    assert_equal [[edited[-4..]], 1], [Sessions.secrets(env:).map { _1.preview[-4..] }, archive.copies.size]
    refute_includes bytes_in(vault), setting
  end

  private

  def build(*script)
    list({ path("shop") => path("shop/.crush") })
    sql("shop/.crush/crush.db", SCHEMA + script.join)
  end

  def list(projects, name = INDEX) = write_json(name, projects: projects.map { |path, data_dir| { path:, data_dir: } })
  def session(**row) = insert("sessions", id: "s1", created_at: moment(0).to_i, **row)
  def part(type, **data) = { type:, data: }
  def text(text) = part("text", text:)
  def finish(reason, **more) = part("finish", reason:, **more)
  def call(id, name, **input) = part("tool_call", id:, name:, input: JSON.generate(input))
  def answer(id, name, **data) = said("tool", part("tool_result", tool_call_id: id, name:, content: "", **data))

  def said(role, *parts, **row)
    insert("messages", id: "m#{@count = @count.to_i + 1}", session_id: "s1", role:, parts:, **row)
  end
end
