# frozen_string_literal: true

require "test_helper"
require "timeout"

class GuestTest < HomeTest
  include Observations
  include Writers

  Stop = Class.new(StandardError)
  # A table whose rows never come.
  ENDLESS = <<~SQL
    DROP TABLE message;
    CREATE VIEW message AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
    SELECT i id, -i session_id, i time_created, '' data FROM n;
  SQL

  def test_break_throw_and_raise_leave_no_descriptor
    log = long_log
    without_leaks do
      [log.each_message, Sessions.search("one", env:)].each do |stream|
        assert_equal(:out, stream.each { |item| break :out if item })
        assert_equal :out, catch(:done) { stream.each { |item| throw :done, :out if item } }
        assert_raises(Stop) { stream.each { |item| raise Stop if item } }
      end
    end
    assert_equal 3000, log.messages.size
  end

  def test_reading_every_agent_leaves_no_descriptor
    use_samples(CURRENT)
    without_leaks { Sessions.agents.each { |agent| refute_empty observe(agent).messages } }
  end

  def test_abandoned_enumerators_never_use_up_the_descriptors
    log = long_log
    read = in_child do
      Process.setrlimit(:NOFILE, 256)
      Array.new(400) { log.each_message.next.text }.tally
    end
    assert_equal({ "one" => 400 }, read)
  end

  def test_a_long_read_is_interrupted
    log = long_log
    assert_interrupted { loop { log.usage && log.messages } }
    assert_equal 3000, log.messages.size
  end

  def test_a_long_query_is_interrupted
    write_opencode(ENDLESS)
    assert_interrupted { reader(:opencode).messages }
    assert_interrupted { Sessions.usage(env:) }
    assert_interrupted { Sessions.search("one", env:).first }
  end

  def test_the_wait_for_a_lock_is_interrupted
    with_lock(write_opencode) { assert_interrupted { sessions(:opencode) } }
  end

  def test_other_threads_run_meanwhile_and_can_kill_the_work
    write_opencode(ENDLESS)
    worker = Thread.new { Sessions.usage(env:) }
    assert_nil worker.join(0.1)
    assert_same worker, worker.kill.join(20)
  end

  def test_harmless_signals_neither_spoil_nor_starve_the_work
    use_samples(CURRENT)
    long_log
    expected = Sessions.agents.map { |agent| observe(agent) }
    outcome = in_child do
      signals = 0
      trap(:USR1) { signals += 1 }
      Thread.new { loop { Process.kill(:USR1, Process.pid) && sleep(0.0002) } }
      [Sessions.agents.map { |agent| observe(agent) } == expected, signals.positive?]
    end
    assert_equal [true, true], outcome
  end

  def test_threads_can_share_a_reader
    log = long_log
    assert_equal [[3000, 3000]] * 4, Array.new(4) { Thread.new { [log.messages.size, log.usage.input] } }.map(&:value)
  end

  def test_a_child_can_read_though_forked_while_another_thread_is_in_sqlite
    use_samples("opencode/1.19.5")
    expected = Sessions.usage(env:).total.input
    busy = Thread.new { loop { Sessions.usage(env:) } }
    40.times { assert_equal(expected, in_child { Sessions.usage(env:).total.input }) }
  ensure
    busy&.kill&.join
  end

  def test_a_child_can_read_though_forked_while_other_threads_share_a_log
    log = long_log
    busy = Thread.new { loop { log.usage && log.messages } }
    20.times { assert_equal([3000, 3000], in_child { [log.messages.size, log.usage.input] }) }
  ensure
    busy&.kill&.join
  end

  def test_our_threads_end_once_they_have_no_work
    skip "this platform does not list threads" unless File.directory?("/proc/self/task")
    log = long_log
    ended = in_child do
      threads = -> { Dir.children("/proc/self/task").size }
      before = threads.call
      log.usage && log.each_message.next
      1000.times.any? { sleep(0.01) && threads.call <= before }
    end
    assert ended
  end

  def test_a_child_can_finish_a_read_that_its_parent_began
    texts = Array.new(20_000, &:to_s)
    write_claude(texts.map { |text| claude_user(text) })
    messages = reader(:claude).each_message.tap(&:next)

    assert_equal(texts.drop(1), in_child { [].tap { |rest| loop { rest << messages.next.text } } })
  end

  def test_gc_stress_changes_nothing
    call = { type: "tool_use", name: "a", input: { b: [1.5, 2**70] } }
    write_claude([claude_reply([call], usage: { input_tokens: 1 }), "bad\n", claude_user("one")])
    expected = observe(:claude)
    stress = GC.stress
    GC.stress = 1
    seen = observe(:claude)
    GC.stress = stress
    assert_equal expected, seen
  end

  def test_compaction_in_the_middle_of_a_read_changes_nothing
    skip "this platform cannot compact" unless GC.respond_to?(:verify_compaction_references)
    log = long_log
    stream = log.each_message
    built, unbuilt = Array.new(2) { stream.next }
    built.raw
    GC.verify_compaction_references(expand_heap: true, toward: :empty)
    assert_equal log.messages, [built, unbuilt, *Array.new(2998) { stream.next }]
  end

  def test_a_message_can_be_made_shareable
    message = Ractor.make_shareable(long_log.each_message.first)
    assert Ractor.shareable?(message)
    assert_predicate message.raw["message"], :frozen?
  end

  private

  def long_log
    write_claude(Array.new(3000) { |number| claude_reply("one", id: "m#{number}", usage: { input_tokens: 1 }) })
    reader(:claude)
  end

  def descriptors = Dir.children("/dev/fd").size

  def without_leaks
    GC.start
    GC.disable
    before = descriptors
    yield
    assert_operator descriptors, :<=, before
  ensure
    GC.enable
  end

  def assert_interrupted(&work)
    without_leaks { assert_raises(Timeout::Error) { Timeout.timeout(0.05, &work) } }
    stopped = in_child do
      trap(:INT, "DEFAULT")
      # The thread lives on, because Ruby 3.2 needs an idle one to deliver a signal to a call that began beside it.
      Thread.new { sleep(0.05) && Process.kill(:INT, Process.pid) && sleep }
      work.call
    rescue Interrupt
      "by Ctrl-C"
    end
    assert_equal "by Ctrl-C", stopped
  end
end
