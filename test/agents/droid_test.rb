# frozen_string_literal: true

require "test_helper"

class DroidTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets

  FOLDER = ".factory/sessions/-srv-shop"

  def test_only_typed_text_is_a_prompt
    write_session([said("user", "Context", visibility: "llm_only"), said("user", "Hello"),
                   said("user", "Model changed", visibility: "user_only"), said("user", "Both", visibility: "both"),
                   said("user", "<system-reminder>Plan</system-reminder>Go"), { type: "todo_state", todos: [] }])
    log = healthy(:droid)

    assert_equal [%w[Hello Both Go], %i[user user system user user]], [prompts(log), log.messages.map(&:role)]
  end

  def test_an_api_error
    write_session([said("user", "Hi"), said("user", "BYOK Error: 400 refused", visibility: "user_only")])
    assert_provider_error(:droid, "BYOK Error: 400 refused")
  end

  def test_an_unknown_record_is_kept_with_a_warning
    write_session([{ type: "novelty" }])
    log = reader(:droid)

    assert_equal [:unknown], log.messages.map(&:role)
    assert_match(/line 2.*novelty/, log.warnings.first)
  end

  def test_the_variable_replaces_the_home_and_every_folder_is_listed
    env["FACTORY_HOME_OVERRIDE"] = path("other")
    { "a" => "/-srv-shop", "b" => "/btw", "c" => "" }.each do |id, folder|
      write_session([], id:, folder: "other/.factory/sessions#{folder}", input: 1)
      write_json("other/.factory/sessions#{folder}/#{id}.settings.json.bak", { tokenUsage: { inputTokens: 50 } })
    end

    assert_equal [%w[a b c], 3], [ids(:droid), total_input]
  end

  def test_title_branch_and_resume
    statuses = { "a" => "main...origin/main [ahead 1]", "b" => "No commits yet on trunk", "c" => "HEAD (no branch)" }
    statuses.each do |id, status|
      reminder = said("user", "% git status --short --branch\n## #{status}\n", visibility: "llm_only")
      write_session([reminder], id:, title: "New", sessionTitle: "Old")
    end
    found = sessions(:droid).sort_by(&:id)

    assert_equal [["main", "trunk", nil], "Old"], [found.map(&:branch), found.first.title]
    assert_equal %w[droid --resume a], Sessions.read(found.first).resume_command
  end

  def test_a_subagent_names_its_caller_and_counts_once
    write_session([said("user", "Ask")], input: 10)
    write_session([said("user", "Task")], id: "sub", folder: ".factory/sessions/-tmp", input: 5, callingSessionId: "s1")
    write_session([said("user", "Fork")], id: "fork", input: 1, parent: "s1", forkedAtMessageId: "x")

    assert_equal [%w[sub], [], 16], [subagent_ids(reader(:droid, "s1")), prompts(reader(:droid, "sub")), total_input]
    assert_nil reader(:droid, "fork").session.parent_id
  end

  def test_each_compaction_hands_on_its_counters
    summary = { type: "compaction_state", summaryKind: "llm_summary", removedCount: 7, timestamp: iso(5) }
    write_session([], input: 10, folder: ".factory/sessions")
    write_session([summary], id: "s2", input: 25, parent: "s1")
    switch = summary.merge(summaryKind: "provider_switch_serialization")
    write_session([summary, switch], id: "s3", input: 27, parent: "s2")

    assert_equal [10, 15, 2], (%w[s1 s2 s3].map { |id| healthy(:droid, id).usage.input })
    assert_equal [7], reader(:droid, "s3").compactions.map(&:replaced_count)
    File.delete(path(".factory/sessions/s1.jsonl"))
    assert_equal 27, total_input
  end

  def test_the_total_is_dated_by_the_last_message
    write_session([said("user", "Hi")], input: 10)
    assert_equal [10, nil], (%w[2026-03-01 2026-03-04].map { |since| Sessions.usage(env:, since:).total&.input })
  end

  def test_exit_codes_diffs_and_patches
    lines = [["removed", "a", { old: 2 }], ["added", "b", { new: 2 }], ["unchanged", "c", { old: 3, new: 3 }],
             ["unchanged", "y", { old: 9, new: 9 }], ["added", "z", { new: 10 }]]
    diff = { diffLines: lines.map { |type, content, at| { type:, content:, lineNumber: at } } }
    write_session([*ran("Execute", { command: "ls" }, "no\n[Process exited with code 2]", failed: true),
                   *ran("Read", { file_path: "log" }, "[Process exited with code 1]"),
                   *ran("Edit", { file_path: "a.rb", old_str: "a", new_str: "b" }, JSON.generate(diff)),
                   *ran("ApplyPatch", { input: "*** Begin Patch\n*** Add File: b.rb\n+1\n*** End Patch" }, "ok")])
    shell, read, edit, patch = healthy(:droid).tool_calls.to_a

    assert_equal [2, :ok, ["/srv/shop/b.rb"]], [shell.exit_code, read.status, patch.files]
    assert_includes edit.diff, "@@ -2,2 +2,2 @@\n-a\n+b\n c\n@@ -9,1 +9,2 @@\n y\n+z\n"
  end

  def test_a_new_title_is_no_reset
    write_session([said("user", "One")], title: "One")
    cursor = reader(:droid).read_from.cursor
    write_session([said("user", "One"), said("user", "Two")], title: "A longer name")
    later = reader(:droid).read_from(cursor)

    assert_equal [%w[Two], false], [later.messages.map(&:text), later.reset?]
  end

  def test_credentials_are_neither_scanned_nor_archived
    token = fake_token
    write_session([said("user", "Hi")], input: 1)
    %w[settings.json auth.json auth.encrypted auth.v2.file].each { |name| write_json(".factory/#{name}", { token: }) }

    assert_equal [[], 1], [Sessions.secrets(env:).to_a, archive.copies.size]
    refute_includes bytes_in(vault), token
  end

  private

  def write_session(records, id: "s1", folder: FOLDER, input: nil, **header)
    write_lines("#{folder}/#{id}.jsonl", [{ type: "session_start", id:, cwd: PROJECT, **header }, *records])
    totals = { tokenUsage: { inputTokens: input, thinkingTokens: 3 }, inclusiveTokenUsage: { inputTokens: 999 } }
    write_json("#{folder}/#{id}.settings.json", totals) if input
  end

  def said(role, content, **more)
    content = [{ type: "text", text: content }] if content.is_a?(String)
    { type: "message", timestamp: TIME, message: { role:, content:, **more } }
  end

  def ran(name, input, output, failed: false)
    [said("assistant", [{ type: "tool_use", id: name, name:, input: }]),
     said("user", [{ type: "tool_result", tool_use_id: name, content: output, is_error: failed }])]
  end
end
