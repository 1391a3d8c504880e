# frozen_string_literal: true

require "test_helper"

class FindTest < HomeTest
  def setup
    @file = write_claude([claude_user("First")], id: "abc-111")
    write_claude([claude_user("Second")], id: "abc-222")
  end

  def test_any_name_that_fits_one_session
    ["claude:abc-111", "abc-111", "abc-1", "111", "claude:111", "ab…11", @file, Pathname(@file)].each do |name|
      assert_equal "claude:abc-111", find(name).uid
    end
  end

  def test_a_whole_id_wins_over_the_start_of_a_longer_one
    write_claude([claude_user("Third")], id: "abc")

    assert_equal "abc", find("abc").id
  end

  def test_several_are_listed
    error = assert_raises(Sessions::AmbiguousSession) { find("abc") }

    assert_equal %w[abc-111 abc-222], error.candidates.map(&:id).sort
    assert_match(/claude:abc-222 .* Second/, error.message)
  end

  def test_none_names_the_newest
    assert_includes assert_raises(Sessions::SessionNotFound) { find("zzz") }.message, "claude:abc-111"
    assert_raises(Sessions::SessionNotFound) { find("") }
  end

  def test_latest_skips_subagents_and_empty_sessions
    source = { subagent: { thread_spawn: { parent_thread_id: thread_id(9) } } }
    FileUtils.touch(@file, mtime: Time.now + 10)
    FileUtils.touch([write_claude([], id: "empty"), write_codex([codex_message("assistant", "Done")], source:)],
                    mtime: Time.now + 20)

    assert_equal "abc-111", find("latest").id
  end

  def test_a_subagent_that_is_not_listed
    write_lines(".claude/projects/-srv-shop/abc-111/subagents/agent-f00d.jsonl", [claude_user("Task")])

    assert_equal "abc-111", find("f00d").parent_id
  end

  private

  def find(name) = Sessions.find(name, env:)
end
