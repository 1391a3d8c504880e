# frozen_string_literal: true

require "test_helper"
require "zlib"

class OmpTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets
  include PiEntries

  FOLDER = ".omp/agent/sessions/-shop"
  PACKED = ".omp/agent/archive/sessions/-shop"

  def test_only_what_the_person_typed_is_a_prompt
    quiet = %w[reset_boundary mode_change service_tier_change ttsr_injection credential_pin session_init]
    write_log([spoken("1", "user", "Hello", attribution: "user"), spoken("2", "user", "Go on", attribution: "agent"),
               spoken("3", "developer", "Mind"), spoken("4", "pythonExecution", nil, code: "1 + 1", output: "2"),
               spoken("5", "fileMention", nil, files: [{ path: "a.rb", content: "puts 1" }]),
               *quiet.map { |type| entry(type, type) }])
    log = healthy(:omp)

    assert_equal [%i[user user system user user], %w[Hello]], [log.messages.map(&:role), prompts(log)]
    assert_equal ["$ 1 + 1\n2", [["file", "puts 1"]], true], [texts(log)[3], others(log), log.branching?]
  end

  def test_an_unknown_entry_is_kept_with_a_warning
    write_log([entry("1", "novelty")])
    log = reader(:omp)

    assert_equal [%i[unknown], 1], [log.messages.map(&:role), log.warnings.grep(/novelty/).size]
  end

  def test_side_requests_count_and_a_tasks_total_does_not
    write_log([entry("0", "model_change", model: "maker/big"), entry("1", "model_usage", usage: { input: 1 }),
               entry("2", "model_usage", model: "small", usage: { input: 20, output: 9, reasoningTokens: 4 }),
               answered("c", "task", details: { usage: { input: 300 } }), entry("3", "compaction", tokensBefore: 4000)])

    assert_equal [[21, 5, nil, nil, 4], { "big" => 1, "small" => 20 }], [buckets(healthy(:omp).usage), input_by(:model)]
  end

  def test_the_title_is_the_first_line_else_the_last_change_else_the_headers
    changes = %w[Old New].map { |title| entry(title, "title_change", title:) }
    write_log(changes, id: "a", line: "Current")
    write_log(changes, id: "b", title: "Header")
    write_log([], id: "c", line: nil, title: "Header")

    assert_equal %w[Current New Header], sessions(:omp).sort_by(&:id).map(&:title)
  end

  def test_a_new_title_does_not_reset_a_cursor
    write_log([spend("1", 1)], line: "Aaa")
    cursor = reader(:omp).read_from.cursor
    write_log([spend("1", 1), spend("2", 1)], line: "Bbb")
    later = reader(:omp).read_from(cursor)

    assert_equal [["Done 2"], false], [later.messages.map(&:text), later.reset?]
  end

  def test_edits
    input = "[a.rb#00AF]\nPUT 1.=1:\n+b\n[lib/b.rb#1234]\n+[c#FFFF]"
    write_log([called("1", "edit", input:), answered("1", "edit", isError: true), called("2", "edit", input:),
               answered("2", "edit", details: { perFileResults: [{ path: "/a.rb", diff: " 1|x\n-2|a\n+2|b" },
                                                                 { path: "/b.rb", op: "create", newText: "c\nd\n" }] }),
               called("3", "edit", path: "/c.rb", old_text: "a", new_text: "b"), answered("3", "edit")])
    failed = healthy(:omp).tool_calls.first

    assert_equal [:edit, :failed, %W[#{PROJECT}/a.rb #{PROJECT}/lib/b.rb]], [failed.kind, failed.status, failed.files]
    assert_equal [["/a.rb", 1], ["/b.rb", 2], ["/c.rb", 1]], Sessions.changes(env:).map { [_1.path, _1.added] }.sort
  end

  def test_exit_codes_and_durations
    start = entry("s", "custom", customType: "tool_execution_start", data: { toolCallId: "2", startedAt: iso(2) })
    write_log([called("1", "bash", command: "ls"),
               answered("1", "bash", isError: true, details: { exitCode: 2, wallTimeMs: 250 }),
               called("2", "read", path: "a"), start, answered("2", "read", at: 5)])

    assert_equal([[2, 0.25], [nil, 3.0]], healthy(:omp).tool_calls.map { |call| [call.exit_code, call.duration] })
  end

  def test_subagents_nest_and_outlive_their_parent
    parent = write_log([spend("1", 1)])
    { "A" => 20, "A/B" => 300, "__advisor" => 4000 }.each { |name, input| write_child(name, [spend(name, input)]) }
    log = healthy(:omp)
    nested = log.subagents.first.subagents.first

    assert_equal [%w[s1], %w[id-A id-__advisor], 4321], [ids(:omp), subagent_ids(log), total_input]
    assert_equal [%w[omp --resume s1], nil, "id-A"], [log.resume_command, nested.resume_command, nested.parent_id]
    File.delete(parent)
    assert_equal 4320, total_input
  end

  def test_a_subagent_that_a_fork_copied_counts_once
    write_log([spend("1", 1)])
    write_log([spend("1", 1)], id: "fork", minute: 1, parentSession: "s1")
    original, = [name_of("s1"), name_of("fork", 1)].map { |under| write_child("A", [spend("2", 20)], under:) }
    assert_equal [[], 21], [subagent_ids(healthy(:omp, "fork")), total_input]

    write_child("A", [spend("2", 20), spend("3", 300, at: 70)], under: name_of("fork", 1))
    assert_equal [300, 321], [healthy(:omp, "fork").subagents.first.usage.input, total_input]
    File.delete(original)
    assert_equal 321, total_input
  end

  def test_a_compressed_log_is_the_same_session_also_in_an_archive
    token = fake_token
    plain = write_log([spoken("1", "user", token), spend("2", 5)])
    archive
    write("#{PACKED}/#{name_of("s1")}.jsonl.gz", File.readlines(plain).map { Zlib.gzip(_1) }.join)
    assert_equal [plain], sessions(:omp).map(&:path)

    File.delete(plain)
    log = healthy(:omp)
    assert_equal [[token], 5, nil, 1], [prompts(log), total_input, log.resume_command, Sessions.secrets(env:).count]
    archive
    assert_equal ["#{PACKED}/#{name_of("s1")}.jsonl.gz"], contents_of(vault).keys.grep(/jsonl/)
  end

  def test_a_compressed_log_that_is_cut_short_is_reported
    write("#{PACKED}/#{name_of("s1")}.jsonl.gz", Zlib.gzip(jsonl([header("s1"), spend("1", 1)]))[..-20])

    refute_empty reader(:omp).tap(&:messages).warnings
  end

  def test_the_variables_that_move_the_store
    { ".omp/agent" => "usual", ".other/agent" => "renamed", ".omp/profiles/work/agent" => "work", "data/omp" => "xdg",
      "chosen" => "chosen" }.each { |base, id| write_log([], id:, folder: "#{base}/sessions/-shop") }
    { {} => %w[usual], { "PI_CONFIG_DIR" => ".other" } => %w[renamed], { "OMP_PROFILE" => "work" } => %w[work],
      { "PI_PROFILE" => "work" } => %w[work], { "XDG_DATA_HOME" => path("data") } => %w[usual xdg],
      { "XDG_DATA_HOME" => path("none") } => %w[usual],
      { "PI_CODING_AGENT_DIR" => path("chosen") } => %w[chosen] }.each do |variables, expected|
      @env = { "HOME" => home, **variables }
      assert_equal expected, ids(:omp), variables
    end
  end

  def test_pi_and_omp_never_both_claim_a_session
    folder = ".pi/agent/sessions/--srv-shop--"
    write_log([spend("1", 1)], id: "pi", line: nil, folder:)
    write_log([spend("2", 20)], id: "new", folder:)
    write_log([entry("m", "model_change", model: "a/b"), spend("3", 300)], id: "old", line: nil, folder:)
    write_log([spend("4", 4000)], id: "home", line: nil, folder: ".pi/agent/sessions/-shop")
    [{ "PI_CODING_AGENT_DIR" => path(".pi/agent") }, { "PI_CONFIG_DIR" => ".pi" }].each do |variables|
      @env = { "HOME" => home, **variables }
      assert_equal [%w[pi], %w[home new old], 4321], [ids(:pi), ids(:omp), total_input]
    end
    assert_equal [0, []], [cli("doctor", "--deep").status, archive.troubles.warnings]
  end

  def test_a_loose_log_is_told_from_pis
    marked = [entry("m", "model_change", model: "a/b")]
    logs = [write_log([], id: "a"), write_log(marked, id: "b", line: nil), write_log([], id: "c", line: nil)]
    found = logs.map { |log| FileUtils.mv(log, outside("sent.jsonl")) && Sessions.find(outside("sent.jsonl"), env:) }

    assert_equal %i[omp omp pi], found.map(&:agent)
  end

  def test_credentials_are_neither_scanned_nor_archived
    token = fake_token
    write_log([spend("1", 1)])
    write(".omp/agent/models.yml", "apiKey: #{token}\n")
    sql(".omp/agent/agent.db", "CREATE TABLE auth_credentials (data); #{insert("auth_credentials", data: token)}")

    assert_equal [0, 1, false], [Sessions.secrets(env:).count, archive.copies.size, bytes_in(vault).include?(token)]
  end

  def test_a_copied_subagent_is_left_out_when_only_its_original_is_packed_away
    write_log([spend("1", 1)], folder: PACKED)
    write_log([spend("1", 1)], id: "fork", minute: 1, parentSession: "s1")
    [name_of("s1"), name_of("fork", 1)].each { |under| write_child("A", [spend("2", 20)], under:) }
    File.rename(path("#{FOLDER}/#{name_of("s1")}"), path("#{PACKED}/#{name_of("s1")}"))

    assert_equal [%w[id-A], [], 21], [*%w[s1 fork].map { subagent_ids(healthy(:omp, _1)) }, total_input]
  end

  private

  def name_of(id, minute = 0) = "2026-03-02T09-0#{minute}-00-000Z_#{id}"

  # +line+ is the title in the first line, which older logs do not have.
  def write_log(entries, id: "s1", line: "", **more)
    minute = more.delete(:minute) || 0
    write_lines("#{more.delete(:folder) || FOLDER}/#{name_of(id, minute)}.jsonl",
                [*([{ type: "title", title: line, pad: " " }] if line), header(id, timestamp: iso(minute * 60), **more),
                 *entries])
  end

  def write_child(name, entries, under: name_of("s1"))
    parent = "/another/home/#{FOLDER}/#{name_of("s1")}.jsonl"
    write_lines("#{FOLDER}/#{under}/#{name}.jsonl", [header("id-#{name}", parentSession: parent), *entries])
  end
end
