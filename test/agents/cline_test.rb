# frozen_string_literal: true

require "test_helper"

class ClineTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets
  include TaskFolders

  ID = "1772442000000_abcde"

  def test_details_come_from_the_manifest
    use_samples("cline/3.0.76")
    log = healthy(:cline, "lq3oz")

    assert_equal ["feature/cart-totals", "3.0.76", Time.at(1_798_210_470, 671, :millisecond), nil],
                 (%i[branch agent_version started_at expires_at].map { log.session.public_send(_1) })
    assert_equal [%w[cline --id 1798210470671_lq3oz], nil], [log, *log.subagents].map(&:resume_command)
    assert_equal ["ls tax.py", 2], log.tool_calls[4].then { [_1.command, _1.exit_code] }
    compaction = healthy(:cline, "pxf2k").compactions.first
    assert_equal 1, compaction.replaced_count
    assert_match(/\ASUMMARY/, compaction.raw.dig("metadata", "summary"))
  end

  def test_the_first_variable_that_is_set_wins
    { "a" => ".cline/data/sessions", "b" => "one/data/sessions", "c" => "two/sessions", "d" => "three" }
      .each { |id, folder| write_json("#{folder}/#{id}/#{id}.messages.json", { messages: [] }) }
    variables = { "UNUSED" => "", "CLINE_DIR" => "one", "CLINE_DATA_DIR" => "two", "CLINE_SESSION_DATA_DIR" => "three" }

    found = variables.flat_map { |name, folder| (env[name] = path(folder)) && ids(:cline) }
    assert_equal %w[a b c d], found
    assert_empty archive.troubles.warnings
    assert_equal %w[d], Sessions.list(env: { "HOME" => path("nowhere") }, homes: vault).map(&:id)
  end

  def test_what_was_typed
    write_session([turn("user", '<user_input mode="plan"><mode_notice>Plan</mode_notice></user_input> b</user_input>'),
                   turn("user", '<user_command slash="team">split it</user_command>'), turn("user", "From the SDK"),
                   turn("user", "<mode_notice>Switched</mode_notice>"), turn("user", "[SYSTEM] Go on"),
                   turn("user", "A reminder", metadata: { userRunSpan: 0 }),
                   turn("user", { type: "file", path: "a.rb", content: "puts 1" },
                        { type: "image", data: PNG, mediaType: "image/png" })])
    log = healthy(:cline)

    assert_equal ["</user_input> b", "/team split it", "From the SDK"], prompts(log)
    assert_equal [[["file", "puts 1"]], [PNG]], [others(log), pictures(log)]
  end

  def test_a_providers_error
    write_session([turn("user", "Hello"),
                   turn("assistant", "out of quota", metadata: { displayOnly: true, displayRole: "error" })])

    assert_provider_error :cline, "out of quota"
  end

  def test_how_calls_end
    ran = [{ query: "ls", result: "a", success: true },
           { query: "rm b", result: "", error: "Command exited with code 3", success: false }]
    calls = [use("a", "run_commands", commands: ["ls", { command: "rm", args: %w[b] }]),
             use("b", "editor", path: "x.rb", insert_line: 2, new_text: "one\n"),
             use("c", "read_files", files: %w[y.rb]),
             use("d", "apply_patch", input: "*** Begin Patch\n*** Add File: z.rb\n+1\n*** End Patch")]
    write_session([turn("assistant", *calls),
                   turn("user", outcome("a", ran), outcome("b", '{"query":"edit","result":"Done","success":true}'),
                        outcome("c", '{"error":"This tool call was rejected by the user"}', is_error: true),
                        outcome("d", "No such folder", is_error: true))])
    found = healthy(:cline).tool_calls

    assert_equal [[:failed, []], [:ok, %w[/srv/x.rb]], [:denied, %w[/srv/y.rb]], [:failed, %w[/srv/z.rb]]],
                 (found.map { [_1.status, _1.files] })
    assert_equal ["ls\nrm b", 3, "a\nCommand exited with code 3"],
                 found.first.then { [_1.command, _1.exit_code, _1.output] }
    assert_equal [["/srv/x.rb", 1, 0]], (Sessions.changes(env:).map { [_1.path, _1.added, _1.removed] })
  end

  def test_a_forks_copies_count_only_without_their_original
    original = write_session([spend(100, 1)])
    write_session([spend(100, 1), spend(20, 9)], id: "fork", fork: { forkedFromSessionId: ID, forkedAt: iso(5) })
    assert_equal [20, 120], [healthy(:cline, "fork").usage.input, total_input]

    File.delete(original)
    assert_equal 120, total_input
  end

  def test_what_was_imported_from_another_agent_is_not_spent_again
    write_session([spend(100, 1), spend(20, 9)], importedFrom: { tool: "codex", importedAt: iso(5) })

    assert_equal 20, total_input
  end

  def test_a_task_that_became_a_session_is_listed_and_counted_once
    past = [turn("user", "<task>\nOld\n</task>", "<environment_details>x</environment_details>"),
            turn("assistant", "<read_file><path>a</path></read_file>")]
    write_task(past, [shown("api_req_started", { tokensIn: 100, tokensOut: 7 }, at: 1)], id: ID)
    [{}, { metrics: { inputTokens: 100, outputTokens: 7 }, ts: millis(8) }].each do |converted|
      write_session([past.first, past.last.merge(converted), turn("user", "<user_input>New</user_input>"),
                     spend(20, 9)], legacyTask: true)
      log = healthy(:cline)

      assert_equal [[ID], %w[Old New], %w[read_file]], [ids(:cline), prompts(log), calls(log).map(&:first)]
      assert_equal [120, 120], [log.usage.input, total_input]
    end
    write_session([past.last.merge(metrics: { inputTokens: 100 }, ts: millis(8))],
                  id: "fork", legacyTask: true, fork: { forkedAt: iso(20) })
    archive
    empty_home
    assert_equal 120, Sessions.usage(env:, homes: vault).total.input
  end

  def test_subagents_outlive_their_parent
    parent = write_session([spend(100, 1)])
    write_json(".cline/data/sessions/#{ID}/helper__t1.messages.json",
               { messages: [turn("user", fake_token), spend(3, 2)] })
    child, = healthy(:cline).subagents
    assert_equal ["#{ID}__helper__t1", ID, [], 103], [child.session.id, child.parent_id, prompts(child), total_input]

    File.delete(parent)
    assert_equal [[], 3, 1], [ids(:cline), total_input, Sessions.secrets(env:).count]
  end

  def test_credentials_are_neither_scanned_nor_archived
    use_samples("cline/3.0.76", "cline/2.18.0")
    token = fake_token
    %w[settings/providers.json secrets.json settings/cline_mcp_settings.json tasks/1798210816315/settings.json
       tasks/1798210816315/checkpoints/.env].each { |name| write_json(".cline/data/#{name}", { token: }) }
    File.symlink(path(".cline/data/secrets.json"), path(".cline/data/tasks/1798210816315/context_history.json"))
    sql(".cline/data/db/sessions.db", "CREATE TABLE account (token); INSERT INTO account VALUES ('#{token}');")

    assert_empty Sessions.secrets(env:).to_a
    assert_equal 5, archive.copies.size
    refute_includes bytes_in(vault), token
  end

  def test_a_cut_transcript_keeps_its_whole_messages_and_an_unknown_block_warns
    file = write_session([turn("user", "One"), turn("assistant", { type: "hologram" }), turn("user", "Lost")])
    File.write(file, File.read(file)[/.*Lo/m])
    log = reader(:cline)

    assert_equal [%w[One], 2], [prompts(log), log.messages.size]
    assert_match(/partly not valid.*hologram/m, log.warnings.join)
  end

  def test_loose_logs_are_recognised_under_any_name
    use_samples("cline/3.0.76", "cline/2.18.0")
    sessions(:cline).each do |session|
      FileUtils.cp(session.path, loose = outside("sent.json"))
      found = Sessions.find(loose, env:)
      assert_equal [:cline, prompts(Sessions.read(session))], [found.agent, prompts(Sessions.read(found))]
    end
  end

  def test_a_session_counts_the_fullest_copy_of_the_task_that_it_continues
    requests = [100, 5000].map { |count| shown("api_req_started", { tokensIn: count }, at: 1) }
    write_session([spend(20, 9)], legacyTask: true)
    [%w[Code Cursor], %w[Cursor Code]].each do |editors|
      editors.zip([1, 2]) do |editor, count|
        write_task(nil, requests.first(count), id: ID, root: editor_root("saoudrizwan.claude-dev", editor))
      end
      assert_equal 5120, total_input
    end
  end

  private

  def task_root = ".cline/data"
  def spend(input, at) = turn("assistant", "Done", id: "m#{at}", ts: millis(at), metrics: { inputTokens: input })

  def write_session(messages, id: ID, **metadata)
    write_json(".cline/data/sessions/#{id}/#{id}.json", { cwd: "/srv", metadata: })
    write_json(".cline/data/sessions/#{id}/#{id}.messages.json", { agent: "lead", sessionId: id, messages: })
  end
end
