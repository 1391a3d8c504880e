# frozen_string_literal: true

require "test_helper"

class AcrossSessionsTest < HomeTest
  include Conversations
  include ToolRecords

  def test_each_filter
    write_claude([*claude_bash("a", "ls"), *claude_bash("b", "false", failed: true, timestamp: iso(60)),
                  *claude_edit("c", "/srv/shop/app/a.rb", "1", "2"), claude_call("d", "mcp__box__find", {}),
                  claude_call("e", "Read", { file_path: "/srv/shop/apple.rb" })])
    wanted = { { kind: :shell } => "ab", { kind: %w[edit read] } => "ce", { status: :failed } => "b",
               { name: "find" } => "d",
               { name: %w[mcp__box__find Edit] } => "cd", { name: "ind" } => "", { file: "/srv/shop/app" } => "c",
               { file: Pathname("/srv/shop/apple.rb") } => "e", { since: moment(30) } => "b", { agent: :codex } => "" }

    assert_equal(wanted, wanted.to_h { |filter, _| [filter, Sessions.tool_calls(**filter, env:).map(&:id).to_a.join] })
    assert_match(/unknown kind "write" \(use shell/,
                 assert_raises(ArgumentError) { Sessions.tool_calls(kind: :write) }.message)
  end

  def test_a_file_is_found_through_a_link_and_after_it_is_gone
    File.symlink(FileUtils.mkdir_p(path("real")).first, path("link"))
    write_claude(claude_edit("a", path("real/gone.rb"), "1", "2"))

    assert_equal 1, Sessions.changes(path("link/gone.rb"), env:).size
  end

  def test_a_marked_copy_is_its_originals_or_else_counts_once
    original = write_claude(claude_bash("a", "ls"), id: "first")
    %w[second third].each { |id| write_claude([*claude_bash("a", "ls", forkedFrom: {}), *claude_bash(id, "pwd")], id:) }

    assert_equal [%w[first a], %w[second second], %w[third third]],
                 Sessions.tool_calls(env:).map { [_1.session.id, _1.id] }.sort
    assert_equal 2, Sessions.tools(env:).copies
    File.delete(original)
    assert_equal %w[a second third], Sessions.tool_calls(env:).map(&:id).sort
    assert_equal [3, 1], Sessions.tools(env:).then { [_1.total.calls, _1.copies] }
  end

  def test_an_unmarked_copy_counts_once_and_a_reused_id_is_no_copy
    write_claude([*claude_bash("a", "ls"), *claude_bash("a", "ls", timestamp: iso(5))], id: "first")
    write_claude([*claude_bash("a", "ls"), *claude_bash("a", "ls", timestamp: iso(5))], id: "copy")
    write_claude(claude_bash("a", "ls", timestamp: iso(9)), id: "other")

    assert_equal [0, 5, 9].map { moment(_1) }, Sessions.tool_calls(env:).map(&:at).sort
  end

  def test_a_copy_does_not_stand_in_for_an_original_that_a_filter_left_out
    write_claude(claude_bash("a", "ls"), id: "first")
    write_claude([claude_call("a", "Bash", { command: "ls" }, forkedFrom: {})], id: "fork")

    assert_empty Sessions.tool_calls(status: :unanswered, env:).to_a
  end

  def test_commands_are_counted_by_program_and_subcommand
    lines = { "git push -f origin" => "git push", "cd app && FOO=1 /usr/bin/git -C x push" => "git push",
              "cat README.md | head" => "cat",
              "# why; it's so\nbundle exec rspec spec/a_spec.rb:3" => "bundle exec rspec",
              "timeout 30s bin/rails test 2>&1" => "rails test", "(cd 'a;b';npm run build)" => "npm run build",
              "python3 -m pytest -q" => "python3 -m pytest", "cd /tmp" => "cd", "git --version" => "git", "'" => nil }
    calls = lines.keys.flat_map.with_index { |line, id| claude_bash(id.to_s, line) }
    write_claude([*calls, claude_call("r", "Read", {})])

    assert_equal(lines.values.tally, Sessions.tools(by: :command, env:).to_h { |row| [row.group, row.calls] })
  end

  def test_changes_are_newest_first_and_leave_out_what_failed
    write_claude([claude_user("First"), *claude_edit("a", "/srv/a", "1", "2\n3", timestamp: iso(1)),
                  claude_user("Third"),
                  *claude_edit("c", "/srv/a", "4", "5", timestamp: iso(3)),
                  *claude_edit("x", "/srv/a", "6", "7", failed: true)])
    write_codex([codex_message("user", "Second"), codex_call("b", "apply_patch", PATCH, at: iso(2)),
                 codex_output("b", "Done")])

    assert_equal([["Third", 1, 1], ["Second", 1, 1], ["First", 2, 1]],
                 Sessions.changes(env:).map { [_1.prompt, _1.added, _1.removed] })
    assert_equal %w[Third Second], Sessions.changes(limit: 2, env:).map(&:prompt)
    assert_equal %w[Third First], Sessions.changes("/srv/a", env:).map(&:prompt)
  end

  def test_damage_reaches_the_caller_once
    write_claude(["{broken\n", *claude_bash("a", "ls", forkedFrom: {})])
    met = []

    assert_equal 1, Sessions.tool_calls(env:, on_trouble: met.method(:push)).count
    assert_equal [1, 1], [met.sum(&:damaged), Sessions.tools(env:).troubles.damaged]
  end

  def test_a_third_party_reader_gets_calls_from_its_parts
    notes = Class.new(Sessions::Readers::Base) do
      def message_for(record, _)
        part = Sessions::Part.new(**record.transform_keys(&:to_sym), type: record["type"].to_sym)
        Sessions::Message.new(role: :assistant, at: nil, raw: record, parts: [part])
      end
    end
    write_claude([{ type: "tool_use", name: "Bash", call_id: "a", text: '{"x":1}' },
                  { type: "tool_use", call_id: "b", text: "plain" },
                  { type: "tool_result", call_id: "a", text: "no", error: true }])

    assert_equal([[:other, :failed, { "x" => 1 }, "no"], [:other, :unanswered, "plain", nil]],
                 notes.new(sessions(:claude).first).tool_calls.map { [_1.kind, _1.status, _1.input, _1.output] })
  end

  def test_a_subclass_that_gives_other_messages_keeps_the_agents_kinds
    later = Class.new(Sessions::Readers::Claude) do
      def each_message
        block_given? ? super { |message| yield message unless message.parts.first.call_id == "a" } : super
      end
    end
    write_claude([*claude_bash("a", "ls"), *claude_bash("b", "pwd")])

    assert_equal([[0, :shell, "pwd"]],
                 later.new(sessions(:claude).first).tool_calls.map { [_1.index, _1.kind, _1.command] })
  end
end
