# frozen_string_literal: true

require "test_helper"

class ZedTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets

  DATABASE = "#{Homes.application(".local/share/zed")}/threads/threads.db".freeze
  COLUMNS = "id TEXT PRIMARY KEY, summary, updated_at, data_type, data"
  LATER_COLUMNS = "parent_id, folder_paths, folder_paths_order, created_at"

  def test_the_unpacked_sample_is_the_sample
    use_samples("zed/reconstructed")
    all = -> { sessions(:zed).to_h { [_1.id, Sessions.read(_1).messages.map(&:raw)] } }
    packed = all.call
    unpack
    assert_equal [packed, packed.keys.sort], [all.call, packed_documents.keys.sort]
    assert_equal "feature/cart-totals", reader(:zed, "5e3c").session.branch
  end

  def test_only_typed_text_is_a_prompt
    mention = { Mention: { uri: { File: { abs_path: "/a" } }, content: "attached" } }
    save([user("Look", mention, { Image: { source: PNG } }), "Resume", agent({ RedactedThinking: "xx" }, "Seen")],
         { draft_prompt: [{ type: "text", text: "Unsent" }] })
    log = healthy(:zed)

    assert_equal [%w[Look], [%w[mention attached]], [PNG]], [prompts(log), others(log), pictures(log)]
    assert_equal [%i[user assistant], nil, nil], [log.messages.map(&:role), log.resume_command, days_kept(:zed)]
    assert_equal({ "Resume" => nil }, reader(:zed, include_events: true).messages[1].raw)
  end

  def test_both_kinds_of_compaction
    save([{ Compaction: { Summary: "So far" } }, { Compaction: { ProviderNative: { provider: "p", items: [] } } }])
    log = healthy(:zed)
    assert_equal [2, [["summary", "So far"]]], [log.compactions.size, others(log)]
  end

  def test_what_is_unknown_is_kept_with_a_warning
    save([{ Robot: {} }, "Pause", agent({ Song: "la" }), 7])
    log = reader(:zed)
    assert_equal %i[unknown unknown assistant], log.messages.map(&:role)
    assert_equal(%w[Robot Pause Song object], log.warnings.map { _1[/Robot|Pause|Song|object/] })
  end

  def test_how_calls_ended
    tricky = 'echo " failed with exit code 9."'
    save([ran("terminal", { command: tricky }, %(Command "#{tricky}" failed with exit code 3.\n\nout)),
          ran("read_file", { path: "shop/log" }, 'Command "x" failed with exit code 1.'),
          ran("terminal", { command: "rm" }, "Permission to run tool denied by user", is_error: true),
          agent({ ToolUse: { id: "c", name: "grep", raw_input: '{"re', input: {}, is_input_complete: false } })])
    found = healthy(:zed).tool_calls.to_a

    assert_equal [[:failed, 3], [:ok, nil], [:denied, nil], [:unanswered, nil]], found.map { [_1.status, _1.exit_code] }
    assert_equal '{"re', calls(reader(:zed)).last.last
  end

  def test_paths_begin_with_the_name_of_one_of_the_folders
    save([ran("edit_file", { path: "lib/a" }, "", output: { original_path: "lib/a", old_text: "1\n", new_text: "2\n" }),
          ran("move_path", { source_path: "shop/a", destination_path: "lib/b" }, ""),
          ran("copy_path", { source_path: "shop/a", destination_path: "shop/c" }, ""),
          ran("delete_path", { path: "shop/d" }, ""), ran("read_file", { path: "plain" }, "")],
         folder_paths: "/opt/lib\n/srv/shop", folder_paths_order: "1,0")
    log = healthy(:zed)

    assert_equal "/srv/shop", log.session.project_path
    assert_equal [%w[/opt/lib/a], %w[/srv/shop/a /opt/lib/b], %w[/srv/shop/c], %w[/srv/shop/d], %w[/srv/shop/plain]],
                 log.tool_calls.map(&:files)
    assert_includes log.tool_calls.first.diff, "-1\n+2\n"
  end

  def test_the_oldest_records
    save([{ role: "user", text: "Hi" }, { role: "assistant", text: "Wait", tool_uses: [{ id: "c", name: "now" }] },
          { role: "user", segments: [], tool_results: [{ tool_use_id: "c", is_error: true, content: "late" }] }])
    log = healthy(:zed)
    assert_equal [%i[user assistant tool], %w[Hi]], [log.messages.map(&:role), prompts(log)]
    assert_equal [["c", "late", true]], results(log)
  end

  def test_a_table_without_the_later_columns
    sql(DATABASE, "CREATE TABLE threads (#{COLUMNS})")
    save([user("Go")])
    save([user("Task")], { subagent_context: { parent_thread_id: "t1" } }, id: "t2")
    child = healthy(:zed, "t1").subagents.first
    assert_equal ["t2", "t1", []], [child.session.id, child.parent_id, prompts(child)]
  end

  def test_the_larger_of_the_two_counts_is_taken
    turns = { a: { input_tokens: 4 }, b: { input_tokens: 5 } }
    pairs = [[{ input_tokens: 20 }, turns], [{ input_tokens: 2 }, turns], [{}, turns.values], [{}, {}]]
    spent = pairs.map do |all, each|
      save([], { cumulative_token_usage: all, request_token_usage: each })
      healthy(:zed).usage&.input
    end
    assert_equal [20, 9, nil, nil], spent
  end

  def test_a_negative_count_is_reported
    save([], { cumulative_token_usage: { input_tokens: -1 }, request_token_usage: { a: { input_tokens: 4 } } })
    log = reader(:zed)
    assert_equal [4, true], [log.usage.input, log.warnings.any?(/negative/)]
  end

  def test_where_the_database_is
    skip "these are Linux's places" if MACOS
    save([], id: "usual")
    save([], id: "flatpak", file: ".var/app/dev.zed.Zed/data/zed/threads/threads.db")
    save([], id: "moved", file: "data/zed/threads/threads.db")
    assert_equal %w[flatpak usual], ids(:zed)
    archive
    env["XDG_DATA_HOME"] = path("data")
    assert_equal %w[flatpak moved], ids(:zed)
    env["FLATPAK_XDG_DATA_HOME"] = env.delete("XDG_DATA_HOME")
    assert_equal %w[flatpak moved usual], ids(:zed)
    empty_home
    assert_equal %w[flatpak usual], Sessions.list(env:, homes: vault).map(&:id).sort
  end

  def test_homes_of_other_systems
    ["Library/Application Support/Zed", "AppData/Local/Zed"].each_with_index do |folder, index|
      save([user("There")], file: "#{folder}/threads/threads.db")
      archive(kept = outside("kept#{index}"), homes: other = move_home("other#{index}"))
      assert_equal([%w[There]] * 2, [other, kept].map { |homes| said("t1", homes:) })
    end
  end

  def test_secrets_finds_a_key_anywhere_in_a_compressed_thread
    typed, in_diff = Array.new(2) { fake_token }
    snapshot = { worktree_snapshots: [{ git_state: { diff: "+#{in_diff}\n" } }] }
    file = save([user("Use #{typed}")], { initial_project_snapshot: snapshot })

    refute_match(/#{typed}|#{in_diff}/, File.binread(file))
    assert_equal %i[other typed], Sessions.secrets(env:).map(&:origin).sort
  end

  def test_a_cut_blob_is_read_and_scanned_as_far_as_it_goes
    save([], data: packed(JSON.generate(messages: [user(fake_token), user("lost " * 20)]))[0..-40])
    log = reader(:zed)
    assert_equal [1, true], [log.messages.size, log.warnings.any?(/partly not valid/)]
    run = cli("secrets", "--json")
    assert_equal [1, true], [run.json.size, run.err.include?("only as far as it decompresses")]
  end

  def test_a_thread_that_grew_has_lost_nothing
    save([user("One")],
         { request_token_usage: { a: { output_tokens: 90 } }, draft_prompt: "Tw", model: { model: "m" } })
    archive
    save([user("One"), agent("Yes"), user("Two")],
         { request_token_usage: { a: { output_tokens: 7 } }, draft_prompt: nil, model: { model: "n" } })
    assert_equal [[1, nil]], archive.copies.map { [_1.rows, _1.earlier] }

    save([user("One"), agent("No")])
    refute_nil archive.copies.first.earlier
    empty_home
    assert_equal %w[One Yes Two], said("t1", homes: vault)
  end

  def test_other_tables_and_files_are_neither_scanned_nor_archived
    token = fake_token
    sql(save([user("Hi")]), "CREATE TABLE keys (key); #{insert("keys", key: token)}")
    write("#{File.dirname(DATABASE, 2)}/development_credentials", token)
    assert_equal [[], 1], [Sessions.secrets(env:).to_a, archive.copies.size]
    refute_includes bytes_in(vault), token
  end

  def test_the_last_reply_waits_for_a_successor
    save([user("One"), agent("Hal")])
    first = reader(:zed).read_from
    save([user("One"), agent("Half"), user("Two")])
    later = reader(:zed).read_from(first.cursor)
    assert_equal [%w[One], %w[Half Two], false], [first.messages.map(&:text), later.messages.map(&:text), later.reset?]
  end

  private

  def items(content) = content.map { |item| item.is_a?(String) ? { Text: item } : item }
  def user(*content) = { User: { id: "u", content: items(content) } }
  def agent(*content, results: {}) = { Agent: { content: items(content), tool_results: results } }

  def ran(name, input, text, **more)
    id = "c#{@calls = @calls.to_i + 1}"
    agent({ ToolUse: { id:, name:, input: { type: "json", value: input } } },
          results: { id => { tool_use_id: id, tool_name: name, is_error: false, content: [{ Text: text }], **more } })
  end

  def save(messages, thread = {}, file: DATABASE, **columns)
    row = { id: "t1", summary: "", updated_at: iso(messages.size), data_type: "zstd",
            data: packed(JSON.generate(messages:, **thread)), **columns }
    sql(file, "CREATE TABLE IF NOT EXISTS threads (#{COLUMNS}, #{LATER_COLUMNS});" \
              "#{insert("threads", **row).sub("INSERT", "REPLACE")}")
  end

  # A zstd frame that does not state its size. Its blocks are so short that no key is whole in its bytes.
  def packed(text)
    blocks = text.b.scan(/.{1,9}/mn)
    heads = blocks.map.with_index(1) { |block, n| [(block.size << 3) | (n == blocks.size ? 1 : 0)].pack("V")[0, 3] }
    [0xFD2FB528, 0, 0x58].pack("VCC") + heads.zip(blocks).join
  end
end
