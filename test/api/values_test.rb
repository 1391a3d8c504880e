# frozen_string_literal: true

require "test_helper"

class ValuesTest < HomeTest
  def test_a_read_message_equals_one_built_by_hand
    record = claude_user("Hello")
    write_claude([record])
    expected = Sessions::Message.new(role: :user, at: Time.iso8601(TIME), raw: JSON.parse(JSON.generate(record)),
                                     parts: [Sessions::Part.new(type: :text, text: "Hello")])
    message = reader(:claude).messages.first

    assert_equal expected, message
    assert_equal message, expected
    assert_equal expected.hash, message.hash
    assert_equal expected.to_h, message.to_h
    assert_predicate message, :frozen?
  end

  def test_raw_is_the_same_hash_each_time_and_outlives_the_file
    file = write_claude([claude_user("Hello", big: 2**80, small: 0.1)])
    message = reader(:claude).messages.first
    File.delete(file)

    assert_instance_of Hash, message.raw
    assert_same message.raw, message.raw
    assert_equal [2**80, 0.1], message.raw.values_at("big", "small")
  end

  def test_raw_takes_part_in_patterns_copies_and_inspection
    write_claude([claude_user("Hello")])
    message = reader(:claude).messages.first

    assert((message in { role: :user, raw: Hash }))
    assert_equal message.raw, message.with(role: :system).raw
    assert_includes message.inspect, message.raw.inspect
  end

  def test_marshal_keeps_raw_and_marks
    failure = { type: "tool_result", tool_use_id: "t1", content: "No such file", is_error: true }
    write_claude([claude_user([failure])])
    message = reader(:claude).messages.first
    copy = Marshal.load(Marshal.dump(message))

    assert_equal message, copy
    assert_equal PROJECT, copy.raw["cwd"]
    assert_predicate copy.parts.first, :error?
  end

  def test_a_session_survives_marshal_before_its_project_is_read
    write_claude([claude_user("Hello")])
    copy = Marshal.load(Marshal.dump(sessions(:claude).first))

    assert_equal [PROJECT, "Hello"], [copy.project_path, copy.title]
  end

  def test_a_sum_of_usage_is_nil_only_where_both_are
    sum = Sessions::Usage.new(input: 3, cost: 0.5) + Sessions::Usage.new(input: 4, output: 0)

    assert_equal Sessions::Usage.new(input: 7, output: 0, cost: 0.5), sum
  end

  def test_unknown_roles_and_types_are_refused
    assert_raises(ArgumentError) { Sessions::Message.new(role: :robot, at: nil, parts: [], raw: {}) }
    assert_raises(ArgumentError) { Sessions::Part.new(type: :video) }
  end

  def test_every_error_is_an_error_of_the_gem
    errors = Sessions.constants.map { |name| Sessions.const_get(name) }.grep(Class).select { |type| type < Exception }

    assert_includes errors, Sessions::UnreadableStore
    assert_empty(errors.reject { |type| type <= Sessions::Error })
  end
end
