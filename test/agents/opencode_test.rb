# frozen_string_literal: true

require "test_helper"

class OpencodeTest < HomeTest
  include Conversations
  include Databases

  BASE = ".local/share/opencode"
  SESSION_COLUMNS = "(id, directory, title, parent_id, time_created, time_updated)"
  FIRST = "CREATE TABLE session #{SESSION_COLUMNS}; CREATE TABLE message (id, session_id, time_created, data); " \
          "CREATE TABLE part (id, message_id, data);".freeze
  SECOND = "CREATE TABLE session_v2 #{SESSION_COLUMNS}; " \
           "CREATE TABLE session_message (id, session_id, type, seq, data);".freeze

  def test_version_1_orders_by_time_and_marks_failures
    tools = [tool("c1", status: "completed", output: "ok"), tool("c2", status: "error", error: "denied"),
             tool("c3", status: "running")]
    bookkeeping = %w[step-start patch snapshot agent retry].map { |type| { type: } }
    build(FIRST, session("s1"), said("a", "assistant", [{ type: "reasoning", text: "Look" }, *tools, *bookkeeping],
                                     at: 2),
          said("b", "user", [text("Hello"), text("File body", synthetic: true), text("Unsent", ignored: true)]))
    log = healthy(:opencode)

    assert_equal [%i[user assistant], %w[Hello], %w[Look]], [log.messages.map(&:role), prompts(log), thoughts(log)]
    assert_equal [3, [["c1", "ok", false], ["c2", "denied", true]]], [calls(log).size, results(log)]
    assert_equal [PROJECT, %w[opencode --session s1]], [log.session.project_path, log.resume_command]
  end

  def test_version_1_is_read_beside_an_early_session_message_table
    build(FIRST, "CREATE TABLE session_message (id, session_id, type, time_created, data);", session("s1"),
          insert("session_message", id: "x", session_id: "s1", type: "model-switched", data: {}), spend("a", 100))

    assert_equal [%w[Done], 100], [texts(healthy(:opencode)), total_input]
  end

  def test_the_total_tells_whether_the_output_holds_the_reasoning
    { 200 => 18, 212 => 30 }.each do |total, output|
      tokens = { input: 100, output: 30, reasoning: 12, cache: { read: 60, write: 10 }, total: }
      FileUtils.rm_rf(path(BASE))
      build(FIRST, session("s1"), said("a", "assistant", [{ type: "step-finish", tokens: }], tokens:, cost: 0.5))
      spent = healthy(:opencode).usage

      assert_equal [[100, output, 60, 10, 12], 0.5], [buckets(spent), spent.cost]
    end
  end

  def test_an_old_reply_of_several_steps_counts_them_all
    steps = [100, 20].map { |input| { type: "step-finish", tokens: { input: } } }
    build(FIRST, session("s1"), said("a", "assistant", steps, tokens: { input: 20 }))
    log = healthy(:opencode)

    assert_equal [120, 120], [log.usage.input, log.messages.first.usage.input]
  end

  def test_a_compaction_in_version_1_is_no_prompt
    build(FIRST, session("s1"), said("a", "user", [{ type: "compaction" }]),
          said("b", "user", [text("Hello")], summary: { diffs: [] }))
    log = healthy(:opencode)

    assert_equal [1, %w[Hello]], [log.compactions.size, prompts(log)]
  end

  def test_a_fork_does_not_spend_its_copies_and_a_lookalike_does
    build(FIRST, session("s1"), spend("a", 100), session("fork", at: 60), spend("b", 100, of: "fork"),
          spend("c", 20, of: "fork", at: 70), session("alike"), spend("d", 100, of: "alike"))
    fork = healthy(:opencode, "fork")

    assert_equal [2, 20, 220], [fork.messages.size, fork.usage.input, total_input]
  end

  def test_a_subagent_is_a_session_with_a_parent
    build(FIRST, session("s1"), spend("a", 100), session("child", parent_id: "s1"),
          said("b", "user", [text("Task")], of: "child"), spend("c", 20, of: "child", at: 2))
    child, = healthy(:opencode, "s1").subagents

    assert_equal ["s1", [], 20, 120], [child.session.parent_id, prompts(child), child.usage.input, total_input]
  end

  def test_a_placeholder_is_no_title
    build(FIRST, session("s1", title: "New session - 2026-03-02T09:00:00.000Z"), said("a", "user", [text("Hello")]),
          session("s2", title: "Named"))

    assert_equal %w[Hello Named], sessions(:opencode).sort_by(&:id).map(&:title)
  end

  def test_version_2_orders_by_seq_and_counts_compactions
    content = [{ type: "tool", id: "c1", name: "ls", state: { status: "completed", input: {}, content: [text("ok")] } },
               { type: "tool", id: "c2", name: "ls",
                 state: { status: "error", input: {}, error: { message: "denied" } } }]
    build(SECOND, session("s1", table: "session_v2"),
          row(10, "assistant", content:, tokens: { input: 100 }, model: { id: "m" }),
          row(2, "user", text: "Hello"), row(11, "synthetic", text: "Injected"), row(12, "idle"),
          row(13, "model-switched"),
          row(14, "compaction", status: "failed"), row(15, "compaction", status: "completed", tokens: { input: 20 }))
    log = healthy(:opencode)

    assert_equal [["Hello", "", "Injected"], %w[Hello]], [texts(log), prompts(log)]
    assert_equal [["c1", "ok", false], ["c2", "denied", true]], results(log)
    assert_equal [120, 1, %w[m]], [log.usage.input, log.compactions.size, log.models]
  end

  def test_an_upgrade_leaves_each_session_once_in_its_newest_form
    build(FIRST, SECOND, session("s1"), spend("a", 100), session("s1", table: "session_v2"),
          row(1, "assistant", content: [text("Newest")], tokens: { input: 100 }), session("s2"),
          spend("b", 20, of: "s2"))
    write_json("#{BASE}/storage/session/p/s1.json", { id: "s1" })

    assert_equal [%w[s1 s2], %w[Newest], 120], [ids(:opencode), texts(healthy(:opencode, "s1")), total_input]
  end

  def test_the_json_tree
    write_json("#{BASE}/storage/session/p/s1.json",
               { directory: PROJECT, title: "Named", time: { created: millis(0) } })
    write_json("#{BASE}/storage/session/p/s2.json", { parentID: "s1" })
    { "b" => ["user", 1], "a" => ["assistant", 2] }.each do |id, (role, at)|
      write_json("#{BASE}/storage/message/s1/#{id}.json", { role:, time: { created: millis(at) } })
      write_json("#{BASE}/storage/part/#{id}/p.json", text(role))
    end
    log = healthy(:opencode, "s1")

    assert_equal [%w[user assistant], %w[s2]], [texts(log), subagent_ids(log)]
    assert_equal [PROJECT, "Named", moment(0)], [log.session.project_path, log.session.title, log.session.started_at]
  end

  def test_the_oldest_tree_with_parts_in_files_or_in_the_message
    root = "#{BASE}/project/shop/storage/session"
    call = { type: "tool-invocation", toolInvocation: { toolName: "ls", toolCallId: "c1", args: {}, result: "ok" } }
    write_json("#{root}/info/s1.json", { id: "s1" })
    write_json("#{root}/message/s1/a.json", { role: "user", time: { created: millis(1) } })
    write_json("#{root}/part/s1/a/p.json", text("Hello"))
    write_json("#{root}/message/s1/b.json", { role: "assistant", parts: [text("Done"), call],
                                              metadata: { time: { created: millis(2) },
                                                          assistant: { tokens: { input: 100 } } } })
    log = healthy(:opencode)

    assert_equal [%w[Hello Done], [["c1", "ok", false]], 100], [texts(log), results(log), log.usage.input]
  end

  def test_channels_and_overrides
    { "opencode-dev.db" => "channel", "chosen.db" => "chosen" }.each do |name, id|
      sql("data/opencode/#{name}", FIRST + session(id))
    end
    env["XDG_DATA_HOME"] = path("data")
    assert_equal %w[channel], ids(:opencode)

    ["chosen.db", path("data/opencode/chosen.db")].each do |value|
      env["OPENCODE_DB"] = value
      assert_equal %w[channel chosen], ids(:opencode)
    end
  end

  def test_a_finished_reply_of_several_steps_counts_them_all
    steps = [1000, 20].map { |input| { type: "step-finish", tokens: { input: } } }
    build(FIRST, session("s1"), said("m1", "assistant", steps, tokens: { input: 20 }, finish: "stop"), spend("m2", 3))
    log = healthy(:opencode)

    assert_equal [1023, 1023, [1020, 3]], [log.usage.input, total_input, log.messages.map { _1.usage.input }]
  end

  def test_version_1_keeps_pictures_and_attachments
    picture = { type: "file", mime: "image/png", url: PNG_URL, source: { type: "file", path: "a.png" } }
    paper = { type: "file", mime: "application/pdf", filename: "spec.pdf", url: "data:application/pdf;base64,AAAA" }
    build(FIRST, session("s1"), said("m1", "user", [picture, paper]),
          said("m2", "assistant", [tool("c1", status: "completed", output: "Read", attachments: [picture])]))
    log = healthy(:opencode)

    assert_equal [[PNG, PNG], [%w[file spec.pdf]]], [pictures(log), others(log)]
  end

  def test_version_2_keeps_pictures_and_the_output_of_a_failed_call
    steps = [tool("c1", status: "completed", content: [{ type: "file", mime: "image/png", uri: PNG_URL }]),
             tool("c2", status: "error", error: { message: "timed out" }, content: [text("So far")])]
    build(SECOND, session("s1", table: "session_v2"), row(1, "user", files: [{ mime: "image/png", data: PNG }]),
          row(2, "assistant", content: steps))
    log = healthy(:opencode)

    assert_equal [[PNG, PNG], [["c1", "", false], ["c2", "So far\ntimed out", true]]], [pictures(log), results(log)]
  end

  def test_a_providers_error
    build(FIRST, session("s1"), said("m1", "assistant", [], error: { data: { message: "out of quota" } }),
          said("m2", "assistant", [], error: { name: "MessageAbortedError" }))

    assert_provider_error :opencode, "out of quota"
  end

  def test_a_data_folder_with_no_store_does_not_hide_the_usual_one
    build(FIRST, session("s1"))
    env["OPENCODE_DATA_DIR"] = File.dirname(write("empty/notes", ""))

    assert_equal %w[s1], ids(:opencode)
  end

  private

  def build(*statements) = sql("#{BASE}/opencode.db", statements.join)
  def text(text, **more) = { type: "text", text:, **more }
  def tool(id, **state) = { type: "tool", tool: "ls", callID: id, state: { input: {}, **state } }
  def spend(id, input, **more) = said(id, "assistant", [text("Done")], tokens: { input: }, finish: "stop", **more)

  def session(id, table: "session", at: 0, **more)
    insert(table, id:, directory: PROJECT, time_created: millis(at), time_updated: millis(at), **more)
  end

  def said(id, role, parts, **fields)
    created = millis(fields.delete(:at) || 1)
    insert("message", id:, session_id: fields.delete(:of) || "s1", time_created: created,
                      data: { role:, time: { created: }, **fields }) +
      parts.each_with_index.map { |data, index| insert("part", id: "#{id}#{index}", message_id: id, data:) }.join
  end

  def row(seq, type, **data)
    insert("session_message", id: "m#{seq}", session_id: "s1", type:, seq:,
                              data: { time: { created: millis(seq) }, **data })
  end
end
