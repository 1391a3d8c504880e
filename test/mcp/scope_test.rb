# frozen_string_literal: true

require_relative "mcp_case"

class McpScopeTest < McpCase
  OTHER = "/srv/shop-private"

  def setup
    write_claude(work("mine", PROJECT))
    write_subagent(work("helper", PROJECT))
    @other = write_lines(".claude/projects/-srv-shop-private/theirs.jsonl", [*work("private", OTHER), "{damaged\n"])
    @stray = write_subagent(work("private stray", OTHER), id: "a2")
    @loose = write_lines("loose.jsonl", work("private loose", OTHER))
    write_codex([codex_message("user", "mine too")])
    write_codex([codex_message("user", "private work")],
                number: 2, cwd: OTHER, source: { subagent: { thread_spawn: { parent_thread_id: thread_id(1) } } })
  end

  def test_nothing_is_told_of_another_project
    told = everything("work")
    refute_match(/private|theirs|a2|#{thread_id(2)}/, told)
    ["mine work", "helper work", "mine too"].each { |text| assert_includes told, text }
    assert_empty ask(:file_changes, path: OTHER).rows
  end

  def test_another_projects_session_is_refused_as_one_that_does_not_exist
    unknown = refusal(:read_session, id: "nothing")
    ["theirs", "claude:theirs", "a2", thread_id(2), @other, @stray, @loose, write("notes.txt", "x"), home].each do |id|
      assert_equal unknown, refusal(:read_session, id:)
      assert_equal unknown, refusal(:search_sessions, query: "work", id:)
      assert_equal unknown, refusal(:list_sessions, subagents_of: id)
    end
  end

  def test_a_loose_log_of_this_project_can_be_read
    log = write_lines("sent.jsonl", work("sent", PROJECT))
    assert_includes ask(:read_session, id: log).column("text"), "sent work"
    assert_includes refusal(:search_sessions, query: "work", id: log), "not searched"
  end

  def test_everywhere_sees_them_all
    everywhere!
    ["theirs", @stray, @loose, thread_id(2)].each { |id| assert_includes ask(:read_session, id:).text, "private" }
    assert_equal 3, ask(:search_sessions, query: "private").rows.size
  end

  private

  def work(name, cwd)
    [claude_user("#{name} work", cwd:, uuid: name, parentUuid: nil), *claude_edit(name, "#{cwd}/a.rb", "a", name, cwd:),
     claude_reply("done", id: name, usage: { input_tokens: 1, output_tokens: 1 }, cwd:)]
  end
end
