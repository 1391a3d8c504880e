# frozen_string_literal: true

require "test_helper"

class WindowsProjectsTest < HomeTest
  RECORDED = { "app" => 'C:\w\app', "lower" => 'c:\W\App\\', "long" => '\\\\?\C:\w\app', "below" => 'C:\w\app\lib',
               "beside" => 'C:\w\apple', "share" => '\\\\nas\w\app', "unix" => '/w/a\pp' }.freeze

  def setup = RECORDED.each { |id, cwd| write_claude([claude_user("a", cwd:)], id:) }

  def test_a_project_matches_with_either_slash_and_in_any_case
    ["C:/w/app", 'C:\w\app', "c:/w/other/../app/"].each do |dir|
      assert_equal %w[app long lower], Sessions.for_project(dir, env:).map(&:id).sort
      assert_equal %w[app long lower], listed(project: dir)
    end
    assert_equal ["share"], listed(project: "//nas/w/app")
  end

  def test_here_covers_the_folders_below
    assert_equal %w[app below long lower], listed(here: "C:/w/app")
  end

  def test_a_unix_path_keeps_its_case_and_its_backslashes
    assert_equal([["unix"], [], []], ['/w/a\pp', "/w/a/pp", '/W/a\pp'].map { |project| listed(project:) })
  end

  def test_a_session_without_a_project_matches_by_its_folder
    write_lines(".claude/projects/d--w-app/bare.jsonl", [{ type: "mode" }])
    assert_equal [["bare"]] * 2, [listed(project: "D:/w/app"), listed(here: "D:/w/app")]
  end

  private

  def listed(**filters) = Sessions.list(env:, **filters).map(&:id).sort
end
