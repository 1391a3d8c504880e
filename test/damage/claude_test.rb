# frozen_string_literal: true

require "test_helper"

class ClaudeDamageTest < HomeTest
  SPILLS = ".claude/projects/-srv-shop/s1/tool-results"

  def test_a_long_chain_needs_no_recursion
    write_claude(Array.new(20_000) { |number| linked(number, number - 1) })
    one, other = Array.new(2) { reader(:claude).tree }
    assert_equal [true, other.hash], [one == other, one.hash]
    assert_includes one.inspect, "[...]"
  end

  def test_cycles_are_cut_and_reported
    assert_equal [{ "a" => { "b" => { "c" => {} } }, "d" => {} }, 2], shape(%w[a b], %w[b a], %w[c b], %w[d d])
  end

  def test_a_child_may_come_before_its_parent_or_have_no_id
    assert_equal [{ "a" => { "b" => {} }, "" => {} }, 0], shape(%w[b a], ["a", nil], [nil, "a"])
  end

  def test_history_written_twice_adds_no_node
    assert_equal [{ "a" => { "b" => {} } }, 0], shape(*([["a", nil], %w[b a]] * 2))
  end

  def test_two_messages_with_one_id_are_both_kept
    write_claude([claude_user("one", uuid: "a"), claude_user("two", uuid: "a")])
    assert_equal %w[one two], (reader(:claude).tree.map { |node| node.message.text })
  end

  def test_a_pointer_runs_to_the_end_of_its_line
    assert_equal ["all of it", []], result(notice(write("#{SPILLS}/with some spaces.txt", "all of it")))
  end

  def test_pointers_that_cannot_be_followed_stay_and_warn
    outside = write("outside.txt", "private")
    large = write("#{SPILLS}/large.txt", "x" * (Sessions::Readers::Claude::MAX_SPILL_BYTES + 1))
    File.symlink(outside, link = path("#{SPILLS}/link.txt"))
    File.mkfifo(fifo = path("#{SPILLS}/fifo.txt"))
    [outside, large, link, fifo, path("#{SPILLS}/../../../../../outside.txt"), path("#{SPILLS}/gone"),
     "~x/\0"].each do |file|
      text, warnings = result(notice(file))
      assert_equal [notice(file), 1], [text, warnings.size]
    end
  end

  def test_a_quoted_notice_is_ordinary_output
    quoted = "grep found:\n#{notice(write("#{SPILLS}/a.txt", "other"))}"
    assert_equal [quoted, []], result(quoted)
  end

  private

  def linked(id, parent) = claude_user(id.to_s, uuid: id&.to_s, parentUuid: parent&.to_s)

  def outline(nodes)
    assert_equal nodes.size, nodes.uniq(&:message).size
    nodes.to_h { |node| [node.message.text, outline(node.children)] }
  end

  def notice(file) = "<persisted-output>\nOutput too large (9KB). Full output saved to: #{file}\n\nPreview"

  def shape(*links)
    write_claude(links.map { |link| linked(*link) })
    reader(:claude).then { |log| [outline(log.tree), log.warnings.size] }
  end

  def result(content)
    write_claude([claude_user([{ type: "tool_result", tool_use_id: "t", content: }])])
    reader(:claude).then { |log| [log.messages.first.parts.first.text, log.warnings] }
  end
end
