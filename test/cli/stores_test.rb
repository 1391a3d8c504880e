# frozen_string_literal: true

require "test_helper"

# The commands that look at stores rather than into sessions.
class StoreCommandsTest < HomeTest
  def setup
    @file = write_claude([claude_user("Fix the totals"), claude_reply("Done")])
    FileUtils.touch(@file, mtime: Time.local(2026, 3, 2, 9, 30))
  end

  def test_where_gives_the_store
    assert_includes cli("where", "claude").out, path(".claude/projects")
    assert_equal(Sessions.agents.map(&:to_s), cli("where", "--json").json.map { |store| store["agent"] })
  end

  def test_list_has_a_line_for_each_session
    assert_equal "claude  s1  2026-03-02 09:30  #{File.size(@file)} B\n", cli("list").out
    assert_equal %w[agent id uid path started_at updated_at bytes format fidelity], cli("list", "--json").json[0].keys
  end

  def test_a_long_list_adds_title_project_and_expiry
    assert_match(%r{s1 .* 2026-04-01 +/srv/shop +Fix the totals$}, cli("list", "--long").out)
  end

  def test_list_takes_a_limit
    write_codex([])

    assert_equal([thread_id(1)], cli("list", "--limit", "1", "--json").json.map { |row| row["id"] })
  end

  def test_du_puts_the_largest_session_first
    large = write_claude([claude_user("x" * 5000)], id: "large")

    assert_equal([["claude:large", File.size(large)], ["claude:s1", File.size(@file)]],
                 cli("du", "--by", "session", "--json").json.map { |row| row.values_at("group", "bytes") })
  end

  def test_a_deep_doctor_notices_a_new_record_type
    write_claude([claude_user("Hi"), { type: "hologram" }], id: "s2")

    refute_includes cli("doctor", "claude").out, "hologram"
    assert_match(/~ record types are known: .*hologram/, cli("doctor", "claude", "--deep").out)
  end

  def test_a_deep_doctor_tells_an_unused_session_from_one_that_gives_nothing
    write_claude([], id: "unused")
    assert_match(/✓ sessions give messages/, cli("doctor", "claude", "--deep").out)
    write_claude([{ type: "progress", data: "x" * 5000 }], id: "silent")
    assert_match(/~ sessions give messages: none in silent$/, cli("doctor", "claude", "--deep").out)
  end

  def test_the_deep_check_goes_by_a_warnings_kind_and_not_by_its_words
    write_claude([claude_user("Hi"), { type: "x could not be read" }], id: "s2")
    run = cli("doctor", "claude", "--deep")

    assert_match(/~ record types are known: .*could not be read/, run.out)
    assert_match(/✓ sessions are undamaged/, run.out)
  end

  def test_audit_sees_a_store_that_is_linked_into_a_synced_folder
    FileUtils.mkdir(path("Dropbox"))
    FileUtils.mv(path(".claude"), path("Dropbox/claude"))
    File.symlink(path("Dropbox/claude"), path(".claude"))

    assert_equal [["dropbox"]], cli("audit", "--json").json.map { |finding| finding["synced_to"] }.uniq
  end

  def test_a_bad_store_fails_the_command_and_hides_nothing_else
    write(".local/share/opencode/opencode.db", "This is not a database, however long it goes on. " * 9)
    run = cli("list")

    assert_equal [1, "claude"], [run.status, run.out.split.first]
    assert_match(/\Aopencode: skipped/, run.err)
  end

  def test_mistakes_are_one_line_on_stderr
    [%w[list --agent nobody], %w[list --since soon], %w[list extra], %w[du --by size], %w[list --nope]].each do |argv|
      run = cli(*argv)

      assert_equal [1, "", 1], [run.status, run.out, run.err.lines.grep_v(/Did you mean/).size], argv.join(" ")
    end
  end

  def test_every_command_has_help_with_examples
    Sessions::CLI::COMMANDS.each_key do |word|
      assert_match(/\AUsage: agent-sessions #{word}.*Examples:\n +agent-sessions #{word}/m, cli(word, "--help").out)
    end
  end
end
