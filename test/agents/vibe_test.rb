# frozen_string_literal: true

require "test_helper"

class VibeTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets
  include Replays

  STORE = ".vibe/logs/session"
  UNIFIED = "#{STORE}/unified/s1".freeze
  SUMMARY = "You are continuing a trajectory after a context compaction.\n<compaction_summary>All</compaction_summary>"

  def test_the_journal_is_applied_to_the_chunks
    envelope = { session: { title: "Renamed", tokenUsage: { inputTokens: 30, cachedInputTokens: 10, outputTokens: 2 },
                            contextUsage: { inputTokens: 900 } } }
    write_unified([[entry("a"), entry("b")], [entry("c")]],
                  [{ op: "remove_entry", id: "a" }, { op: "replace_entry", id: "b", entry: entry("B") },
                   { op: "append_entry", entry: entry("d") }, { op: "set_envelope", state: envelope }])
    write_json("#{UNIFIED}/chunks/stale.json", [entry("stale")])
    log = healthy(:vibe)

    assert_equal [%w[B c d], "Renamed", [20, 2, 10, nil, nil]], [texts(log), log.session.title, buckets(log.usage)]
    assert_equal %w[vibe --resume s1], log.resume_command
  end

  def test_a_history_in_the_snapshot_or_set_by_the_journal
    write_unified([], [], history: { entries: [entry("inline")] })
    assert_equal [%w[inline], nil], (healthy(:vibe).then { [texts(_1), _1.usage] })

    write_unified([[entry("old")]], [{ op: "set_history_entries", entries: [entry("new")] }])
    assert_equal %w[new], texts(healthy(:vibe))
  end

  def test_what_is_unknown_missing_or_cut_is_reported
    write_unified([[entry("a"), entry("cut")], [entry("gone")], [{ type: "novelty" }]], [{ op: "shuffle" }])
    File.delete(path("#{UNIFIED}/chunks/1-1.json"))
    File.truncate(path("#{UNIFIED}/chunks/1-0.json"), File.size(path("#{UNIFIED}/chunks/1-0.json")) - 30)
    write("#{UNIFIED}/journal/1.jsonl", "junk\n#{File.read(path("#{UNIFIED}/journal/1.jsonl"))}")
    log = reader(:vibe)

    assert_equal %i[user unknown], log.messages.map(&:role)
    assert_match(/1.jsonl: line 1.*1-0.json is partly.*1-1.json could not.*shuffle.*novelty/m, log.warnings.join("\n"))
  end

  def test_a_manifest_cannot_lead_out_of_its_session
    write_unified([])
    write_json("#{STORE}/unified/outside.json", [entry("outside")])
    write_json("#{UNIFIED}/generations/1/manifest.json", { projection_state: { chunks: ["../../outside"] } })
    log = reader(:vibe)

    assert_equal [[], 1], [log.messages, log.warnings.size]
  end

  def test_only_typed_text_is_a_prompt
    copies = ["Asked", "Runtime notification:\n{}", SUMMARY, "</previous_user_messages>"]
    write_unified([[*copies.map { |text| entry(text, id: "imported-1", source: "harness") },
                    entry("Hook", source: "harness"), entry("Steer", source: "turn_steer")]])

    assert_equal %w[Asked Steer], prompts(healthy(:vibe))
  end

  def test_an_error_notice
    write_unified([[entry("Hi"), { type: "notice", level: "error", message: "Quota is spent" }, { type: "callback" }]])
    assert_provider_error(:vibe, "Quota is spent")
  end

  def test_how_effects_end
    states = [{ status: "completed", output: { structured_content: { stdout: "a\n", stderr: "b", returncode: 3 } } },
              { status: "failed", error: { message: "No" } }, { status: "skipped", reason: "Not this" },
              { status: "cancelled", reason: "Stopped" }, { status: "running" }]
    write_unified([states.each_with_index.map { |state, id| effect(id.to_s, **state) }])
    calls = healthy(:vibe).tool_calls

    assert_equal %i[failed failed denied unanswered unanswered], calls.map(&:status).to_a
    assert_equal ["a\nb", "No", "Not this", "Stopped", nil], calls.map(&:output).to_a
    assert_equal [3, 2.0], [calls.first.exit_code, calls.first.duration]
  end

  def test_following_through_a_journal_and_into_the_next_generation
    done = effect("e", status: "completed")
    write_unified([[entry("a")]], [{ op: "append_entry", entry: effect("e", status: "running") },
                                   { op: "append_entry", entry: entry("b") },
                                   { op: "replace_entry", id: "e", entry: done }])
    log = reader(:vibe)
    given = []
    cursor = nil
    poll = -> { cursor = log.read_from(cursor, on_reset: -> { flunk "reset" }) { |message| given << message }.cursor }
    replay_bytes(journal = path("#{UNIFIED}/journal/1.jsonl"), File.binread(journal), &poll)
    assert_equal [3, %i[tool_use tool_result]], [given.size, given[1].parts.map(&:type)]

    write_unified([[entry("a"), done, entry("b"), entry("c")]], generation: 2)
    poll.call
    assert_equal [log.messages.map(&:parts), []], [given.map(&:parts), log.warnings]
  end

  def test_an_archive_follows_the_generations
    write_unified([[entry("a")]])
    archive
    FileUtils.rm_r(path(UNIFIED))
    write_unified([[entry("a"), entry("b")]], generation: 2)
    archive && empty_home

    assert_equal %w[a b], said(homes: vault)
  end

  def test_a_subagent_has_its_own_title_and_its_parents_model
    use_samples("vibe/3.0.2")
    child = reader(:vibe, "child-")

    assert_equal ["Count the functions in cart.py.", nil], [child.session.title, child.resume_command]
    assert_equal ["mock-coder"], input_by(:model).keys
  end

  def test_a_compaction_hands_on_its_counters_and_a_fork_of_it_does_not
    summary = ->(id) { { role: "user", content: SUMMARY, injected: true, message_id: id } }
    write_folder("aaaaaaaa-1", [{ role: "user", content: "Hi" }], 10)
    write_folder("bbbbbbbb-1", [summary.call("m1")], 25, parent_session_id: "aaaaaaaa-1")
    write_folder("cccccccc-1", [summary.call("m1")], 40, parent_session_id: "bbbbbbbb-1")
    write_folder("dddddddd-1", [summary.call("m2")], 27, parent_session_id: "bbbbbbbb-1")

    assert_equal [10, 15, 40, 2], (%w[a b c d].map { |id| healthy(:vibe, id).usage.input })
    assert_equal [[nil], ["real"]], [sessions(:vibe).map(&:parent_id).uniq, input_by(:model).keys]
  end

  def test_results_and_edits_of_version_two
    edit = { path: "a.rb", content: "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE" }
    write_folder("aaaaaaaa-1", [*ran("search_replace", edit, "ok", tool_result: { duration: 0.5 }),
                                *ran("bash", {}, "<tool_error>bash failed\nReturn code: 2</tool_error>"),
                                *ran("grep", {}, "<user_cancellation>Skipped</user_cancellation>")], 1)
    edited, failed, refused = healthy(:vibe).tool_calls.to_a

    assert_equal [0.5, 2, :denied], [edited.duration, failed.exit_code, refused.status]
    assert_includes edited.diff, "-old\n+new\n"
  end

  def test_a_document_of_version_one
    write_document([{ role: "system", content: "Rules" }, { role: "user", content: "Hi" }])
    log = healthy(:vibe)

    assert_equal [[[:system, "Rules"], [:user, "Hi"]], 7], [dialogue(log), log.usage.input]
    assert_equal ["eeeeeeee-1", PROJECT, moment(0)], [log.session.id, log.session.project_path, log.session.started_at]
  end

  def test_the_variable_and_the_setting
    write_folder("aaaaaaaa-1", [{ role: "user", content: "Hi" }], 1)
    File.rename(path(STORE), path("elsewhere"))
    write("moved/config.toml", "[session_logging]\nsave_dir = \"~/elsewhere\"\n")
    env["VIBE_HOME"] = path("moved")
    archive

    assert_equal [%w[aaaaaaaa-1]] * 2, [ids(:vibe), Sessions.list(env: { "HOME" => vault }).map(&:id)]
  end

  def test_the_copied_configuration_is_neither_scanned_nor_archived
    key = fake_token
    typed = fake_token
    config = { providers: [{ extra_headers: { Authorization: "Bearer #{key}" } }],
               mcp_servers: [{ env: { TOKEN: key } }] }
    meta = write_folder("aaaaaaaa-1", [{ role: "user", content: "Hi" }], 3, config)
    FileUtils.cp(meta, File.join(File.dirname(meta), "tmp1.json.tmp"))
    write_document([{ role: "user", content: typed }], config)
    write(".vibe/.env", "MISTRAL_API_KEY=#{key}\n")

    assert_equal [[:typed], 2, []], [Sessions.secrets(env:).map(&:origin), archive.copies.size, archive.copies]
    assert_equal [false, true], ([key, typed].map { |secret| bytes_in(vault).include?(secret) })
    empty_home
    assert_equal [["real", 10]],
                 (Sessions.usage(env:, homes: vault, by: :model).map { [_1.group[:model], _1.usage.input] })
  end

  def test_a_damaged_copy_of_the_configuration_is_left_out_with_a_warning
    key = fake_token
    meta = write_folder("aaaaaaaa-1", [{ role: "user", content: "Hi" }], 3, { providers: [key] })
    File.truncate(meta, File.size(meta) - 2)

    assert_match(/meta.json.*may hold credentials/, archive.troubles.warnings.join)
    refute_includes bytes_in(vault), key
    assert_equal 2, cli("secrets").status
  end

  private

  def entry(text, **more)
    { type: "message", id: text, role: "user", source: "turn_start", content: [{ type: "text", text: }], **more }
  end

  def effect(id, **state)
    { type: "effect", id:, detail: { toolName: "file_system.bash", input: { command: "ls" } }, state:,
      createdAt: millis(0), updatedAt: millis(2) }
  end

  def write_unified(chunks, operations = [], generation: 1, **snapshot)
    names = chunks.each_index.map { |index| "#{generation}-#{index}" }
    names.zip(chunks) { |name, entries| write_json("#{UNIFIED}/chunks/#{name}.json", entries) }
    journal = "journal/#{generation}.jsonl"
    write_lines("#{UNIFIED}/#{journal}", operations.map { { type: "projection_delta", payload: { delta: [_1] } } })
    write_json("#{UNIFIED}/generations/#{generation}/projection-state.json", { snapshot: })
    write_json("#{UNIFIED}/generations/#{generation}/manifest.json",
               { projection_state: { chunks: names }, recovery_journal_segment: { path: journal } })
    write_json("#{UNIFIED}/CURRENT",
               { generation: generation.to_s, store_format: "mistral.vibe.unified-session-store/v1" })
  end

  def described(id, input)
    { session_id: id, start_time: TIME, environment: { working_directory: PROJECT },
      stats: { session_prompt_tokens: input, context_tokens: 900 } }
  end

  def write_folder(id, messages, input, config = {}, **more)
    folder = "#{STORE}/mine_20260302_090000_#{id[0, 8]}"
    write_lines("#{folder}/messages.jsonl", messages)
    config = { active_model: "m", models: { m: { name: "real" } }, **config }
    write_json("#{folder}/meta.json", described(id, input).merge(config:, **more))
  end

  def write_document(messages, config = {})
    agent_config = { active_model: "m", models: [{ alias: "m", name: "real" }], **config }
    write_json("#{STORE}/session_20260302_090000_eeeeeeee.json",
               { metadata: described("eeeeeeee-1", 7).merge(agent_config:), messages: })
  end

  def ran(name, input, content, **more)
    [{ role: "assistant", tool_calls: [{ id: name, function: { name:, arguments: JSON.generate(input) } }] },
     { role: "tool", tool_call_id: name, content:, **more }]
  end
end
