# frozen_string_literal: true

require "test_helper"

class KiloTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets

  BASE = ".local/share/kilo"
  SCHEMA = <<~SQL
    CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, directory, title, parent_id, version, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, data);
    CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, data);
  SQL

  def test_a_subagents_cost_counts_once_in_the_sample
    use_samples("kilo/7.7.9")
    parent = healthy(:kilo, "ses_d525af009")
    # The stored costs of its replies, less those of the subagent's.
    own = 0.2564598 - 0.048255

    assert_in_delta own, parent.usage.cost, 1e-9
    assert_in_delta own, parent.messages.filter_map(&:usage).sum(&:cost), 1e-9
    assert_in_delta 0.2564598 + 0.0299793 + 0.1128855, Sessions.usage(env:).total.cost, 1e-9
    assert_equal ["7.7.9", ["kilo", "-s", parent.session.id]], [parent.session.agent_version, parent.resume_command]
  end

  def test_a_reply_that_was_stopped_in_a_task_has_no_cost_of_its_own
    write_kilo(session("s1"), said("s1", "a", [], role: "assistant", cost: 3, tokens: { input: 0 }),
               said("s1", "b", [], role: "assistant", cost: 0.5, tokens: { input: 7 }))

    assert_equal [7, 0.5], healthy(:kilo).usage.to_h.values_at(:input, :cost)
  end

  def test_every_database_and_the_older_tree
    { "#{BASE}/kilo.db" => "usual", "#{BASE}/kilo-dev.db" => "channel", "#{BASE}/opencode-dev.db" => "kept",
      "elsewhere/x.db" => "chosen", "data/kilo/kilo.db" => "moved" }.each { |at, id| write_kilo(session(id), at:) }
    write_json("#{BASE}/storage/session/p/tree.json", { id: "tree", directory: PROJECT })
    write_json("#{BASE}/storage/session_diff/usual.json", [])
    assert_equal [%w[channel kept tree usual], []], [ids(:kilo), ids(:opencode)]

    env["KILO_DB"] = path("elsewhere/x.db")
    assert_equal %w[channel chosen kept tree usual], ids(:kilo)
    env.merge!("XDG_DATA_HOME" => path("data"), "KILO_DB" => "../../elsewhere/x.db")
    assert_equal %w[chosen moved], ids(:kilo)
  end

  def test_an_archive_keeps_apart_two_sessions_that_used_one_message_id
    %w[first second].each do |id|
      empty_home
      write_kilo(session(id), said(id, "same", [{ type: "text", text: id }]))
      archive
    end
    empty_home

    assert_equal([%w[first], %w[second]], %w[first second].map { texts(Sessions.read(_1, env:, homes: vault)) })
  end

  def test_boards_are_scanned_and_archived_but_credentials_are_not
    posted, login = Array.new(2) { fake_token }
    tables = %w[account control_account credential session_share].map do |table|
      "CREATE TABLE #{table} (session_id, secret); #{insert(table, session_id: "s1", secret: login)}"
    end
    write_kilo(session("s1"), *tables, "CREATE TABLE kilo_board_message (id, board_root_session_id, body);",
               insert("kilo_board_message", id: "b", board_root_session_id: "s1", body: posted))
    %w[auth.json mcp-auth.json].each { |name| write_json("#{BASE}/#{name}", { key: login }) }
    archive

    assert_equal 1, Sessions.secrets(env:).count
    assert_equal([true, false], [posted, login].map { |token| bytes_in(vault).include?(token) })
  end

  def test_a_reply_is_given_once_it_is_completed
    write_kilo(session("s1"), said("s1", "a", [{ type: "text", text: "Half" }], role: "assistant"))
    assert_empty reader(:kilo).read_from.messages

    write_kilo("UPDATE message SET data = json_set(data, '$.time.completed', #{millis(2)});")
    assert_equal %w[Half], reader(:kilo).read_from.messages.map(&:text)
  end

  private

  def write_kilo(*script, at: "#{BASE}/kilo.db") = sql(at, SCHEMA + script.join)
  def session(id) = insert("session", id:, directory: PROJECT, time_created: millis(0), time_updated: millis(9))

  def said(session_id, id, parts, role: "user", **more)
    rows = parts.map.with_index { |data, at| insert("part", id: "#{id}#{at}", message_id: id, session_id:, data:) }
    data = { role:, time: { created: millis(1) }, **more }
    insert("message", id:, session_id:, time_created: millis(1), data:) + rows.join
  end
end
