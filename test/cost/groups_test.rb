# frozen_string_literal: true

require "test_helper"

class GroupsTest < HomeTest
  include Spending

  def test_a_week_is_an_iso_week
    days = [[2026, 12, 27], [2026, 12, 28], [2027, 1, 3], [2027, 1, 4]]
    write_claude(days.map { |day| spent(at: Time.local(*day, 12).iso8601, output_tokens: 1) })

    assert_equal({ %w[2026-W52] => 1, %w[2026-W53] => 2, %w[2027-W01] => 1 }, outputs(by: :week))
  end

  def test_a_block_is_five_hours_from_the_hour_of_each_agents_first_request
    write_claude(%w[09:40 13:59 14:10 21:30].map { |time| spent(at: at(time).iso8601, output_tokens: 1) })
    write_codex([codex_spent(1, at: at("11:05").iso8601, output_tokens: 7)])
    rows = usage(by: :block).map { |row| [row.block.starts_at, row.group[:agent], row.usage.output] }

    assert_equal [[at("09:00"), "claude", 2], [at("11:00"), "codex", 7], [at("14:00"), "claude", 1],
                  [at("21:00"), "claude", 1]], rows
  end

  def test_a_block_does_not_move_with_the_filters
    write_claude([spent(at: at("09:40").iso8601, output_tokens: 1, row: { cwd: "/srv/other" })], id: "other")
    write_claude([spent(at: at("12:00").iso8601, output_tokens: 2)])

    [{ since: at("11:00") }, { here: PROJECT }].each do |filter|
      assert_equal([[at("09:00"), 2]], usage(by: :block, **filter).map do |row|
                                         [row.block.starts_at, row.usage.output]
                                       end)
    end
  end

  def test_the_open_block_has_the_time_left_and_the_rate
    write_claude(%w[02:00 09:30].map { |time| spent(at: at(time).iso8601, output_tokens: 60_000) })
    closed, open = usage(by: :block, now: at("10:00")).map(&:block)

    assert_equal [false, nil], [closed.open?, closed.cost_per_hour]
    assert_equal [at("09:00"), at("14:00"), 14_400, 2000, 1.8], open.deconstruct
    assert_equal "claude: 4h 0m left in the open block, at 2,000 tokens a minute and $1.80 an hour\n",
                 cli("usage", "--by", "block", now: at("10:00")).out.lines.last
    rows = cli("usage", "--by", "block", "--json", now: at("10:00")).json

    assert_equal([nil, 14_400], rows.map { |row| row["seconds_left"] })
  end

  def test_a_request_is_on_the_branch_of_its_own_time
    write_claude([["main", 1], ["fix", 2], ["", 4]].map do |name, count|
                   spent(output_tokens: count, row: { gitBranch: name })
                 end)
    write_codex([codex_spent(1, output_tokens: 8)], git: { branch: "fix" })
    record = ["session.usage_record", { usage: { outputTokens: 16 } }]
    write_copilot([["session.start", { context: { branch: "main" } }], record,
                   ["session.context_changed", { branch: "next" }], record])

    assert_equal({ [nil] => 4, %w[fix] => 10, %w[main] => 17, %w[next] => 16 }, outputs(by: :branch))
  end

  def test_worktrees_and_subfolders_are_under_their_repository
    write("app/.git/worktrees/live/commondir", "../..\n")
    write("app/.git/worktrees/gone/gitdir", "#{path("gone/.git")}\n")
    write("live/.git", "gitdir: #{path("app/.git/worktrees/live")}\n")
    write("pruned/.git", "gitdir: #{path("app/.git/worktrees/pruned")}\n")
    write("app/vendor/lib/.git", "gitdir: ../../.git/modules/lib\n")
    ours = %w[app app/deleted/folder live/src gone/src pruned app/.claude/worktrees/a app.worktrees/b
              .codex/worktrees/1f/app]
    work_in((ours + %w[app/vendor/lib apple .codex/worktrees/2e/unknown]).map { |folder| path(folder) })

    assert_equal({ path("app") => 8, path("app/vendor/lib") => 1, path("apple") => 1,
                   path(".codex/worktrees/2e/unknown") => 1 }, sessions_by_repository)
  end

  def test_a_path_shows_the_repository_when_all_of_it_is_gone
    work_in(["/gone/app", "/gone/app/lib", "/gone/app/.claude/worktrees/a/lib", "/gone/app/.worktrees/b", "/gone/else",
             "/home/dev/.cursor/worktrees/app/x1", "Q:\\w\\site\\.claude\\worktrees\\c", "Q:\\w\\site",
             "relative", "/a\0b"])

    assert_equal({ "/gone/app" => 5, "/gone/else" => 1, "Q:/w/site" => 2, "relative" => 1, "/a\0b" => 1 },
                 sessions_by_repository)
  end

  def test_a_session_has_its_title_and_its_project
    write_claude([claude_user("Fix the cart"), spent(output_tokens: 9)])
    write_lines(".claude/projects/-srv-shop/s1/subagents/agent-a1.jsonl",
                [claude_user("Look"), spent(output_tokens: 1)])
    rows = cli("usage", "--by", "session", "--json").json.map { |row| row.values_at("group", "title", "project_path") }

    assert_equal [["claude:s1", "Fix the cart", PROJECT], ["claude:agent-a1", "Look", PROJECT]], rows
    assert_match(%r{^claude:s1 +/srv/shop +Fix the cart +1 }, cli("usage", "--by", "session").out)
  end

  private

  def at(time) = Time.iso8601("2026-03-02T#{time}:00Z")

  def work_in(folders)
    folders.each_with_index { |cwd, index| write_claude([spent(output_tokens: 1, row: { cwd: })], id: "s#{index}") }
  end

  def sessions_by_repository = usage(by: :repo).to_h { |row| [row.group[:repo], row.sessions] }
end
