# frozen_string_literal: true

require "test_helper"

# Whatever cannot be read reaches the caller and the exit status.
class ClosedFoldersTest < HomeTest
  include Observations

  QUESTIONS = [%w[usage --json], %w[search e --in all --json], %w[list --long --json], %w[secrets --json],
               %w[du --json], %w[audit --json]].freeze

  each_sample(SAMPLES, "a closed file or folder changes no answer in silence") do |agent|
    FileUtils.chmod_R("a+rwX", home)
    ask = -> { QUESTIONS.to_h { |words| [words.first, cli(*words)] }.merge(each_view(agent)) }
    clean = ask.call
    changed = Dir.glob("**/*", File::FNM_DOTMATCH, base: home).grep_v(/\A\.\z/).flat_map do |name|
      while_closed(name) do
        ask.call.filter_map do |question, run|
          [name, question, run.status.positive? && run.err.match?(/EACCES|unable to open|could not be read/)] unless
            run.out == clean.fetch(question).out
        end
      end
    end
    refute_empty changed
    assert_empty(changed.reject(&:last))
  end

  def test_secrets_does_not_call_a_closed_folder_clean
    write_claude([claude_user("one")])
    write(".claude/projects/-srv-shop/s1/tool-results/a.txt", "ghp_#{Random.new(1).bytes(18).unpack1("H*")}")
    assert_equal 1, cli("secrets").status
    status, _, complaint = while_closed(".claude/projects/-srv-shop/s1/tool-results") { cli("secrets").deconstruct }
    assert_equal 2, status
    assert_match(/met 1 unreadable file.*tool-results could not be read \(EACCES\).*in what could be read/m, complaint)
  end

  def test_a_plain_listing_warns_of_a_closed_folder
    write_claude([claude_user("one")])
    said = while_closed(".claude/projects/-srv-shop") { capture_io { sessions(:claude) }.last }
    assert_match(/\Aagent_sessions: .*-srv-shop could not be read \(EACCES\)"\n\z/, said)
  end

  def test_output_that_is_no_longer_beside_its_log_is_a_trouble_of_a_search
    pointer = "Output too large. Full output saved to: #{path(".claude/projects/-srv-shop/s1/tool-results/gone.txt")}"
    write_claude([claude_user([{ type: "tool_result", tool_use_id: "t", content: pointer }])])
    assert_match(/met 1 damaged line.*spill file could not be read/m, cli("search", "one", "--in", "all").err)
  end

  def test_a_lack_of_descriptors_is_never_a_wrong_count
    use_samples(CURRENT)
    right = Sessions.search("e", in: :all, env:).count
    outcomes = in_child do
      Process.setrlimit(:NOFILE, 64)
      held = []
      assert_raises(Errno::EMFILE) { loop { held << File.open(File::NULL) } }
      Array.new(4) { count_with_troubles.tap { held.pop.close } }
    end
    assert_equal [0, true], outcomes.first
    assert_empty(outcomes.reject { |count, troubled| count == right || troubled })
  end

  private

  def count_with_troubles
    troubled = false
    on_trouble = ->(met) { troubled ||= met.unreadable.positive? }
    [Sessions.search("e", in: :all, env:, on_trouble:).count, troubled]
  end

  def each_view(agent)
    @ids ||= sessions(agent).map(&:uid)
    @ids.flat_map { |id| [["show", id, "--full"], ["export", id, "--subagents", "--no-redact"]] }
        .to_h { |words| [words.join(" "), cli(*words)] }
  end

  def while_closed(name, &)
    FileUtils.chmod("a+rx", home)
    # The child may not be allowed to read our code.
    [Sessions, Sessions::CLI].each { |root| root.constants.each { |constant| root.const_get(constant) } }
    mode = File.stat(path(name)).mode
    File.chmod(0, path(name))
    in_child(unprivileged: true, &)
  ensure
    File.chmod(mode, path(name))
  end
end
