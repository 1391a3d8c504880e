# frozen_string_literal: true

require "test_helper"

class ArchiveTest < HomeTest
  include Archives
  include Screens
  include Writers

  LOG = ".claude/projects/-srv-shop/s1.jsonl"

  def test_files_keep_their_place_and_time_and_are_private
    File.utime(Time.at(1000), Time.at(1000), say("one"))
    write(".claude/projects/-srv-shop/s1/tool-results/b1.txt", "spilled")
    run = cli("archive", vault)
    assert_match(/\Aclaude:s1 .* 2 files\ncopied 1 session \(\d+ B\) to #{vault}; 0 unchanged\n\z/, run.out)
    assert_equal [File.read(path(LOG)), Time.at(1000)], [File.read("#{vault}/#{LOG}"), File.mtime("#{vault}/#{LOG}")]
    modes = Dir.glob("#{vault}/**/*", File::FNM_DOTMATCH).map { [File.ftype(_1), File.stat(_1).mode & 0o777] }
    assert_equal [["directory", 0o700], ["file", 0o600]], modes.uniq.sort
  end

  def test_a_dry_run_writes_nothing
    say("one")
    write_opencode
    assert_match(/would copy 2 sessions/, cli("archive", vault, "--dry-run").out)
    refute_path_exists vault

    archive
    before = contents_of(vault)
    say("other")
    assert_equal [["claude:s1"], before], [archive(dry_run: true).copies.map { _1.session.uid }, contents_of(vault)]
  end

  def test_filters_choose_what_is_copied
    say("one")
    write_claude([claude_user("two", cwd: "/srv/other")], id: "s2")
    write_codex([codex_message("user", "three")])
    assert_equal ["claude:s1"], (archive(agent: :claude, project: PROJECT).copies.map { _1.session.uid })
  end

  def test_a_moved_store_is_archived_where_it_usually_is
    write_lines("work/projects/-srv-shop/s1.jsonl", [claude_user("one")])
    env["CLAUDE_CONFIG_DIR"] = path("work")
    archive
    assert_path_exists "#{vault}/#{LOG}"
  end

  def test_a_log_that_grew_is_replaced
    say("one")
    archive
    say("one", "two")
    assert_equal [nil], archive.copies.map(&:earlier)
    empty_home
    assert_equal [[], %w[one two]], [archive.copies, said(homes: vault)]
  end

  def test_a_log_that_shrank_is_still_read_whole
    say("one", "two")
    archive
    say("one")
    assert_equal ["#{vault}/.agent-sessions/fuller/1"], archive.copies.map(&:earlier)
    assert_empty archive.copies
    assert_equal [1, %w[one two]], [Sessions.list(env:, homes: vault).count, said(homes: vault)]
  end

  def test_each_state_of_a_rewritten_log_is_kept
    earlier = [%w[one], %w[uno dos], %w[un deux trois]].filter_map do |texts|
      say(*texts) && archive.copies.first.earlier
    end
    empty_home
    assert_equal [%w[one], %w[uno dos], %w[un deux trois]], ([*earlier, vault].map { |dir| said(homes: dir) })
  end

  def test_a_database_keeps_the_sessions_and_messages_that_it_lost
    database = write_opencode(opencode_session("second") + opencode_turns("first",
                                                                          %w[a b]) + opencode_turns("second", %w[c]))
    archive
    sql(database,
        "DELETE FROM session WHERE id = 'second'; DELETE FROM message WHERE id != 'a'; #{opencode_session("third")}")
    archive
    empty_home
    assert_equal [%w[a b], %w[c], []], (%w[first second third].map { |id| said(id, homes: vault) })
  end

  def test_rows_that_are_still_in_the_write_ahead_log_are_archived
    with_writer(write_opencode, opencode_turns("first", %w[a])) { archive }
    empty_home
    assert_equal %w[a], said("first", homes: vault)
  end

  def test_an_index_keeps_the_title_that_the_agent_dropped
    [1, 2].each do |number|
      empty_home
      write_codex([codex_message("user", "hello")], number:)
      write_lines(".codex/session_index.jsonl", [{ id: thread_id(number), thread_name: "Title #{number}" }])
      archive
    end
    empty_home
    assert_equal ["Title 1", "Title 2"], Sessions.list(env:, homes: vault).map(&:title).sort
  end

  def test_a_log_that_the_agent_moved_is_kept_once
    log = write_codex([codex_message("user", "hello")])
    archive
    FileUtils.mkdir_p(path(".codex/archived_sessions"))
    FileUtils.mv(log, path(".codex/archived_sessions"))
    archive
    assert_equal [".codex/archived_sessions/#{File.basename(log)}"], contents_of(vault).keys.grep(/rollout/)
  end

  def test_refusals
    say("one")
    File.symlink(path(".claude/projects"), outside("link"))
    { path(".claude/backup") => "is inside the store of claude",
      outside("link/backup") => "is inside the store of claude",
      home => "is a home that agents write to", write("file", "") => "is not a folder" }.each do |dir, reason|
      assert_includes assert_raises(Sessions::OutputError) { archive(dir) }.message, reason
    end
    assert_equal [1, ""], cli("archive").to_h.values_at(:status, :out)
    assert_equal [LOG, "file"], contents_of(home).keys.sort
  end

  def test_a_newer_archive_is_neither_read_nor_written
    say("one")
    archive
    File.write("#{vault}/.agent-sessions/version", "2\n")
    assert_raises(Sessions::UnsupportedFormat) { archive }
    assert_match(/version 2, which needs a newer/, cli("list", "--home", vault).err)
  end

  def test_warns_of_a_synced_folder
    say("one")
    FileUtils.mkdir(path("Dropbox"))
    assert_match(/synced to .*dropbox.*not redacted/i, cli("archive", path("Dropbox/history")).err)
    assert_empty cli("archive", path("history")).err
  end

  def test_doctor_mentions_what_expires_until_it_is_archived
    old = Time.now - (25 * 86_400)
    File.utime(old, old, say("one"))
    write_claude([claude_user("fresh")], id: "s2")
    notice = /1 session of claude will be deleted within a week; agent-sessions archive DIR/
    assert_match notice, screen("doctor", columns: 200).text
    refute_match notice, cli("doctor").out
    archive
    refute_match notice, screen("doctor", columns: 200, AGENT_SESSIONS_HOMES: vault).text
  end

  private

  def say(*texts) = write_claude(texts.map { |text| claude_user(text) })

  def opencode_turns(session_id, texts)
    texts.each_with_index.map do |text, time_created|
      insert("message", id: text, session_id:, time_created:, data: { role: "user" }) +
        insert("part", id: text, message_id: text, data: { type: "text", text: })
    end.join
  end
end
