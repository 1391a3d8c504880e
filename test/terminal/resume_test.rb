# frozen_string_literal: true

require "test_helper"

# The agent is always a fake, on a PATH that has nothing else.
class ResumeTest < HomeTest
  include Screens

  def setup
    env["PATH"] = path("bin")
    FileUtils.mkdir_p(project)
    write_claude([claude_user("Hello", cwd: project)])
  end

  def test_the_agent_runs_in_the_project_with_the_terminal_and_gives_the_status
    fake_program("claude", "p ARGV, Dir.pwd, $stdin.tty?; exit 3")
    shown = screen("resume", "s1")

    assert_equal [3, [%w[--resume s1].inspect, project.inspect, "true"]], [shown.status, shown.lines]
  end

  def test_no_shell_sees_an_id
    fake_program("claude", 'File.write("arguments", ARGV.join("|"))')
    write_claude([claude_user("Hello", cwd: project)], id: "a;b $(c)")

    assert_predicate Sessions.resume("a;b $(c)", env:), :success?
    assert_equal "--resume|a;b $(c)", File.read(File.join(project, "arguments"))
  end

  def test_print_runs_nothing
    assert_equal [0, "cd #{home}/my\\ shop && claude --resume s1\n", ""], cli("resume", "s1", "--print").deconstruct
  end

  def test_a_missing_program_or_folder_is_named
    assert_equal [1, "", "claude is not installed, or not on PATH\n"], cli("resume", "s1").deconstruct
    fake_program("claude", "exit")
    Dir.rmdir(project)

    assert_equal "the session's folder #{project.inspect} does not exist on this machine\n", cli("resume", "s1").err
  end

  def test_a_program_in_the_project_is_not_taken_for_the_agent
    FileUtils.mv(fake_program("claude", "exit"), project)
    env["PATH"] = ".:"

    Dir.chdir(project) { assert_raises(Sessions::NotResumable) { Sessions.resume("s1", env:) } }
  end

  def test_a_subagent_names_its_parent
    write_lines(".claude/projects/-srv-shop/s1/subagents/agent-a1.jsonl", [claude_reply("Done", isSidechain: true)])
    child = reader(:claude).subagents.first.session

    assert_match(/is a subagent of s1/, assert_raises(Sessions::NotResumable) { Sessions.resumption(child) }.message)
  end

  private

  def project = path("my shop")
end
