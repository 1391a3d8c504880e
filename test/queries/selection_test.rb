# frozen_string_literal: true

require "test_helper"

class SelectionTest < HomeTest
  def test_sessions_of_all_agents_come_newest_first
    touch(write_claude([claude_user("Old")], id: "old"), 1)
    touch(write_codex([]), 2)
    touch(write_claude([claude_user("New")], id: "new"), 3)

    assert_equal ["new", thread_id(1), "old"], ids
    assert_equal %w[new old], ids(agent: :claude)
  end

  def test_dates_are_local_days_and_the_last_is_included
    (1..4).each { |day| touch(write_claude([claude_user("Hi")], id: "d#{day}"), day) }

    assert_equal %w[d3 d2], ids(since: "2026-03-02", until: "2026-03-03")
    assert_equal %w[d4 d3], ids(since: "2d", now: Time.local(2026, 3, 5, 12))
  end

  def test_a_time_that_is_not_valid_is_refused
    ["lately", "2026-02-30", "3 d"].each { |time| assert_raises(ArgumentError) { ids(since: time) } }
  end

  def test_here_is_the_repository_with_its_worktrees
    write("shop/.git/worktrees/fix/gitdir", "#{path("fix/.git")}\n")
    write("shop/.git/worktrees/fix/commondir", "../..\n")
    write("fix/.git", "gitdir: #{path("shop/.git/worktrees/fix")}\n")
    record_in("shop", "shop/lib", "fix", "shop-admin")

    %w[shop shop/lib fix].each { |dir| assert_equal %w[fix lib shop], ids(here: path(dir)).sort }
  end

  def test_here_outside_a_repository_is_the_folder_and_below
    record_in("notes", "notes/week", "notes-old")

    assert_equal %w[notes week], ids(here: path("notes")).sort
    assert_equal %w[week], ids(here: path("notes/week"))
    assert_equal %w[notes], ids(project: path("notes"))
  end

  def test_a_bad_store_is_reported_and_the_rest_are_listed
    write(".local/share/opencode/opencode.db", "This is not a database, however long it goes on. " * 9)
    write_claude([claude_user("Hi")])
    selection = Sessions.list(env:)

    assert_equal ["s1"], selection.map(&:id)
    assert_equal([[:opencode, true]], selection.problems.map { |problem| [problem.agent, problem.failed] })
  end

  private

  def ids(**filters) = Sessions.list(env:, **filters).map(&:id)
  def touch(file, day) = FileUtils.touch(file, mtime: Time.local(2026, 3, day, 23, 30))

  def record_in(*dirs)
    dirs.each do |dir|
      FileUtils.mkdir_p(path(dir))
      write_claude([claude_user("Hi", cwd: path(dir))], id: File.basename(dir))
    end
  end
end
