# frozen_string_literal: true

require "test_helper"
require "timeout"

class GuestTest < HomeTest
  include Observations
  include Writers

  Stop = Class.new(StandardError)
  # A sparse file that takes far longer to read than a child is waited for.
  ENDLESS_BYTES = 2**41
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
    File.truncate(write_claude([claude_user("one")]), ENDLESS_BYTES)
    log = reader(:claude)
    [-> { log.usage }, -> { log.messages }, -> { log.title }, -> { Sessions.usage(env:) },
     -> { Sessions.secrets(env:) }, -> { Sessions.export(log.session) }].each { |job| assert_interrupted { job.call } }
    assert_equal "one", log.each_message.first.text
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
    assert_same worker, worker.kill.join(PATIENCE)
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

  def test_a_fork_does_not_wait_for_an_endless_call_or_spoil_it
    write_opencode(ENDLESS)
    File.truncate(write_claude([claude_user("one")]), ENDLESS_BYTES)
    write_codex([codex_message("user", "two")])
    outcome = in_child do
      busy = %i[opencode claude].map { |agent| Thread.new { Sessions.usage(agent:, env:) } }
      [Array.new(10) { sleep(0.01) && in_child { texts(reader(:codex)) } }.uniq, busy.map(&:alive?)]
    end
    assert_equal [[["two"]], [true, true]], outcome
  end

  def test_a_child_can_export_though_forked_during_the_first_export_of_its_parent
    write_claude([claude_user("mail me at a@b.test, password=hunter2hunter2")])
    script = <<~RUBY
      export = -> { Agent::Sessions.export(Agent::Sessions.list.first, anonymize: true) }
      Agent::Sessions::Export && Agent::Sessions::Bridge && Agent::Sessions::Troubles && Agent::Sessions.list.to_a
      Agent::Sessions.read(Agent::Sessions.list.first)
      first = Thread.new(&export)
      children = Array.new(8) { sleep(0.001) && fork { export.call && exit!(0) } }
      first.join
      exit children.all? { |child| Process.wait2(child).last.success? }
    RUBY
    command = [RbConfig.ruby, "-I#{ROOT}/lib", "-ragent_sessions", "-e", script]
    assert_equal([true] * 5, in_child { Array.new(5) { system(env, *command) } })
  end

  def test_threads_do_not_pile_up
    skip "this platform does not list threads" unless File.directory?("/proc/self/task")
    log = long_log
    counts = in_child do
      Array.new(50) { log.usage && log.each_message.next && Dir.children("/proc/self/task").size }.uniq
    end
    assert_equal 1, counts.size
  end

  def test_both_a_child_and_its_parent_can_finish_a_read_begun_before_the_fork
    texts = Array.new(20_000, &:to_s)
    write_claude(texts.map { |text| claude_user(text, padding: "x" * 500) })
    messages = reader(:claude).each_message.tap(&:next)
    rest = -> { [].tap { |found| loop { found << messages.next.text } } }

    assert_equal texts.drop(1), in_child(&rest)
    assert_equal texts.drop(1), rest.call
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

  def test_a_listed_session_can_be_copied_and_shared
    require "yaml"
    long_log
    copies = [Marshal.load(Marshal.dump(sessions(:claude).first)), YAML.unsafe_load(sessions(:claude).first.to_yaml),
              Ractor.make_shareable(sessions(:claude).first)]
    assert_equal [PROJECT] * 3, copies.map(&:project_path)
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

  # In a child, so that work which goes on regardless is a failure and not a wait.
  def assert_interrupted(&work)
    timed_out = in_child do
      without_leaks { assert_raises(Timeout::Error) { Timeout.timeout(0.05, &work) } } && "by Timeout"
    end
    stopped = in_child do
      trap(:INT, "DEFAULT")
      # The thread lives on, because Ruby 3.2 needs an idle one to deliver a signal to a call that began beside it.
      Thread.new { sleep(0.05) && Process.kill(:INT, Process.pid) && sleep }
      work.call
    rescue Interrupt
      "by Ctrl-C"
    end
    assert_equal ["by Timeout", "by Ctrl-C"], [timed_out, stopped]
  end
end
