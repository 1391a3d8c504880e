# frozen_string_literal: true

require "test_helper"

# The command is one process, and the test or a third one writes.
class FollowCommandTest < HomeTest
  include Screens
  include Writers

  def test_the_last_turns_and_then_each_new_one
    log = write_claude(%w[first second third].map { claude_user(_1) })
    following("s1") do
      assert_equal %w[second third], printed_until("third").scan(/^  (\w+)$/).flatten
      append(log, claude_reply([{ type: "tool_use", id: "c1", name: "Bash", input: { command: "make" } }]))
      assert_match(/Assistant .* #3\n  → Bash make\n/, printed_until("make"))
      append(log, claude_user([{ type: "tool_result", tool_use_id: "c1", content: "no", is_error: true }]))
      assert_includes printed_until("failed"), "✗"
    end
  end

  def test_json_lines_and_a_reset
    log = write_claude([claude_user("old")])
    following("s1", "--json", "--last", "1") do
      printed_until("old")
      append(log, claude_user("new"))
      assert_equal ["claude:s1", 1, "user"], JSON.parse(printed_until("new")).values_at("uid", "index", "role")
      write_claude([claude_user("other")])
      rows = printed_until("other").lines.map { |line| JSON.parse(line).slice("reset", "index") }
      assert_equal [{ "reset" => true }, { "index" => 0 }], rows
    end
  end

  def test_a_database_that_another_process_holds_open
    database = write_opencode
    following("first") do
      printed_until("opencode:first")
      rows = insert("message", id: "m", session_id: "first", data: { role: "user" }) +
             insert("part", id: "p", message_id: "m", data: { type: "text", text: "committed" })
      with_writer(database, rows) { assert_match(/You.*#0\n  committed\n/, printed_until("committed")) }
    end
  end

  def test_here_waits_for_a_session_and_moves_on_to_newer_ones
    FileUtils.mkdir_p(shop = path("shop"))
    following("--here", chdir: shop) do
      printed_until("waiting for one")
      write_claude([claude_user("first here", cwd: shop)])
      printed_until("  first here")
      write_claude([claude_user("elsewhere")], id: "s2")
      write_codex([codex_message("user", "second here")], cwd: shop)
      assert_equal ["codex:#{thread_id(1)}"], printed_until("  second here").scan(/^\w+:\S+/)
    end
  end

  def test_an_id_or_a_place_is_needed
    assert_equal [1, true], (cli("follow").then { [_1.status, _1.err.start_with?("Usage:")] })
  end

  private

  def append(log, record) = File.write(log, "#{JSON.generate(record)}\n", mode: "a")

  def following(*argv, **options)
    command = [RbConfig.ruby, "-I#{ROOT}/lib", EXE, "follow", *argv]
    IO.popen([env, *command, { err: %i[child out], unsetenv_others: true, **options }], encoding: "UTF-8") do |io|
      @output = io
      yield
    ensure
      # A background job of a shell ignores INT.
      Process.kill(:TERM, io.pid)
      assert_empty io.read
    end
  end

  def printed_until(text)
    printed = +""
    until printed.include?(text)
      flunk("#{text.inspect} did not come after #{printed.inspect}") unless @output.wait_readable(PATIENCE)
      printed << (@output.gets || flunk("it ended after #{printed.inspect}"))
    end
    printed
  end
end
