# frozen_string_literal: true

require "test_helper"

# A file that many sessions need is read once for a query. These count bytes, not time.
class SharedFilesTest < HomeTest
  include Observations
  include Writers

  MANY = 150
  PADDING = "x" * 500

  def test_codex_titles
    MANY.times { |number| write_codex([], number:) }
    index = Array.new(MANY) { |number| { id: thread_id(number), thread_name: "Name #{number}", note: PADDING } }
    write_lines(".codex/session_index.jsonl", index)
    titles = reading_little { cli("list", "--long", "--json").json.map { |row| row["title"] } }
    assert_equal index.map { |row| row[:thread_name] }.sort, titles.sort
  end

  def test_a_title_is_looked_up_again_once_its_index_has_changed
    write_codex([])
    File.utime(0, 0, write_lines(".codex/session_index.jsonl", [{ id: thread_id(1), thread_name: "Old" }]))
    log = reader(:codex)
    assert_equal "Old", log.title
    write_lines(".codex/session_index.jsonl", [{ id: thread_id(1), thread_name: "New" }])
    assert_equal "New", log.title
  end

  def test_a_locked_index_is_reported_once_and_the_prompts_stand_in
    3.times { |number| write_codex([codex_message("user", "ask")], number:) }
    index = sql(".codex/state_5.sqlite", "CREATE TABLE threads (id, name)")
    run = with_lock(index) { cli("list", "--long", "--json") }
    assert_equal [1, ["ask"] * 3], [run.status, run.json.map { |row| row["title"] }]
    assert_match(/\Acodex: incomplete .*state_5.sqlite could not be read \(database is locked\)\)\n\z/, run.err)
  end

  def test_the_source_of_many_forks
    counts = ->(input) { { input_tokens: input, output_tokens: 0 } }
    total = ->(input) { codex_line("event_msg", type: "token_count", info: { total_token_usage: counts.call(input) }) }
    write_codex(Array.new(MANY) { |step| [codex_message("user", "#{step} #{PADDING}"), total.call(step + 1)] }.flatten)
    MANY.times { |number| write_codex([total.call(1)], number: number + 2, forked_from_id: thread_id(1)) }
    assert_equal MANY, reading_little { Sessions.usage(env:) }.total.input
  end

  def test_the_subagents_of_a_codex_thread
    write_codex([codex_message("user", "ask")])
    task = [codex_message("user", PADDING)]
    MANY.times { |number| write_codex(task, number: number + 2, parent_thread_id: thread_id(1)) }
    assert_equal MANY, reading_little { Sessions.export(thread_id(1), subagents: true, env:) }.scan("# Subagent").size
  end

  def test_the_shared_log_of_grok
    MANY.times { |number| write_json(".grok/sessions/p/s#{number}/summary.json", {}) }
    write_lines(".grok/logs/unified.jsonl", Array.new(MANY) do |number|
      { msg: "shell.turn.inference_done", sid: "s#{number}", ctx: { prompt_tokens: 2 }, note: PADDING }
    end)
    assert_equal 2 * MANY, reading_little { Sessions.usage(env:) }.total.input
  end

  def test_subagents_inside_a_copilot_transcript
    events = Array.new(2 * MANY) do |number|
      { type: "assistant.message", agentId: "a#{number % MANY}", data: { content: "#{number} #{PADDING}" } }
    end
    write_lines(".copilot/session-state/s/events.jsonl", [{ type: "user.message", data: { content: "ask" } }, *events])
    assert_inline_subagents(:copilot)
  end

  def test_subagents_inside_an_amp_thread
    messages = Array.new(2 * MANY) do |number|
      { role: "assistant", parentToolUseId: "a#{number % MANY}", content: "#{number} #{PADDING}" }
    end
    write_json(".local/share/amp/threads/T-1.json", { messages: [{ role: "user", content: "ask" }, *messages] })
    assert_inline_subagents(:amp)
  end

  def test_a_subagent_hears_of_a_damaged_line_by_its_number
    reply = { type: "assistant.message", agentId: "a", data: { content: "one" } }
    other = { type: "abort" }
    write_lines(".copilot/session-state/s/events.jsonl", [other, reply, other, "{\"typ\n", reply])
    subagent = reader(:copilot).subagents.first
    assert_equal [%w[one one], ["line 4 is not valid JSON; skipped"]], [texts(subagent), subagent.warnings]
  end

  private

  def assert_inline_subagents(agent)
    files.each { |file| File.utime(0, 0, file) }
    said = reading_little { reader(agent).subagents.map { |subagent| texts(subagent).map(&:to_i) } }
    assert_equal Array.new(MANY) { |number| [number, number + MANY] }, said
    assert_equal(2 * MANY, reading_little { Sessions.search("xxx", env:).count })
    assert_equal MANY, reading_little { Sessions.export("latest", subagents: true, env:) }.scan("# Subagent").size
  end

  # The block runs twice, since the first run also reads our own code.
  def reading_little
    skip "this platform does not count the bytes read" unless File.exist?("/proc/self/io")
    bytes_read = -> { File.read("/proc/self/io")[/rchar: (\d+)/, 1].to_i }
    yield
    before = bytes_read.call
    yield.tap { assert_operator bytes_read.call - before, :<, MANY / 3 * files.sum { |file| File.size(file) } }
  end
end
