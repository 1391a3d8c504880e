# frozen_string_literal: true

require_relative "mcp_case"

class McpToolsTest < McpCase
  SAMPLES.each do |sample|
    define_method("test_the_tools_agree_with_the_api_on_#{sample}") do
      use_samples(sample)
      everywhere!
      listed = pages(:list_sessions).flat_map(&:rows)
      assert_equal(Sessions.list(env:, subagents: false).map { [_1.uid, Sessions.read(_1).messages.size] },
                   listed.map { |row| row.values_at("id", "messages") })
      listed.each { |row| assert_read_whole(Sessions.find(row["id"], env:)) }

      found = pages(:search_sessions, query: "the", in: Sessions::Search::PLACES).flat_map(&:rows)
      assert_equal(Sessions.search("the", in: :all, env:).map(&:uid).tally,
                   found.to_h { |row| row.values_at("id", "hit_count") })
      edits = pages(:file_changes, diff: true).flat_map(&:rows)
      assert_equal(Sessions.changes(env:).map { [_1.call.uid, _1.call.index, _1.path, diff_in_input?(sample, _1)] },
                   edits.map { [*_1.values_at("id", "index", "path"), _1["diff"].start_with?("---")] })
      assert_equal Sessions.usage(env:).total&.output.to_i, ask(:usage, by: %w[session]).column("output").sum
    end
  end

  def test_a_search_needs_every_term_and_gives_the_best_hits
    write_claude([*claude_bash("b", "grep Rate"), claude_user("a rate"), claude_user("limit"),
                  claude_reply("the Rate limit"), claude_reply([{ type: "thinking", thinking: "ponder" }], id: "m2")])
    write_claude([claude_user("rate only")], id: "s2")
    row, *others = ask(:search_sessions, query: "rate LIMIT").rows
    assert_equal ["claude:s1", 4, [4, 2, 3], []], [row["id"], row["hit_count"], row["hits"].map { _1["index"] }, others]
    within = pages(:search_sessions, query: "rate limit", id: "s1", limit: 3)
    assert_equal([[0, 2, 3], [4]], within.map { |page| page.column("index") })
    assert_equal [1], ask(:search_sessions, query: '"rate limit"').column("hit_count")
    assert_empty ask(:search_sessions, query: "ponder").rows
    assert_empty ask(:search_sessions, query: "grep", in: %w[prompts]).rows
    assert_empty ask(:search_sessions, query: "rate", until: "2026-03-01").rows
    assert_equal %w[claude:s1], ask(:search_sessions, query: "ponder", in: %w[thinking]).column("id")
  end

  def test_a_subagent_is_searched_and_read_by_its_id
    write_claude([claude_user("go")])
    write_subagent([claude_user("find the needle")])
    id, = ask(:search_sessions, query: "needle").column("id")
    assert_includes ask(:read_session, id: "s1").text, "1 subagents"
    assert_equal [id], ask(:list_sessions, subagents_of: "s1").column("id")
    assert_equal [0], ask(:search_sessions, query: "needle", id:).column("index")
    assert_equal ["find the needle"], ask(:read_session, id:).column("text")
  end

  def test_ranges
    write_claude(Array.new(20) { |number| claude_user(number.to_s) })
    { { from: 3, to: 5 } => 3..5, { from: -2 } => 18..19, { to: -19 } => 0..1, { around: 1, context: 2 } => 0..3,
      { around: 18 } => 13..19, { from: -99, to: 99 } => 0..19 }.each do |range, indexes|
      assert_equal indexes.map(&:to_s), ask(:read_session, id: "s1", **range).column("text")
    end
    [{ from: 20 }, { around: 20 }, { from: 5, to: 4 }].each do |range|
      assert_includes refusal(:read_session, id: "s1", **range), "0 to 19"
    end
  end

  def test_pages_join_up_within_a_huge_message
    texts = ["short", "é\"\n\u2028𝄞 word " * 9000, "x" * 14_000, "last"]
    write_claude(texts.map { |text| claude_user(text) })
    all = pages(:read_session, id: "s1")
    pieces = all.flat_map(&:rows).select { _1["index"] }.group_by { _1["index"] }
    assert_equal(texts, pieces.values.map { |rows| rows.map { _1["text"] }.join })
    assert_match(/\A0 to \d+ of #{texts[1].size}\z/, pieces[1].first["characters"])
    assert_equal([false, true], all.last(2).map { |page| page.text.end_with?("This is the last page.") })
  end

  def test_what_is_shortened_says_so_and_can_be_had_whole
    output = "line\n" * 1000
    write_claude(claude_bash("b", "ls", output))
    assert_match(/…\[\d+ more characters\]\z/, ask(:read_session, id: "s1").column("text").last)
    [{ full: true }, { around: 1 }].each { assert_equal output, ask(:read_session, id: "s1", **_1).column("text").last }
  end

  def test_lists_are_paged_by_the_budget_and_by_the_limit
    ids = Array.new(90) do |number|
      write_claude([claude_user("word " * 200), *claude_edit("e#{number}", "a.rb", "a", "b")], id: "s#{number}")
      "claude:s#{number}"
    end
    [[:list_sessions, {}], [:search_sessions, { query: "word" }], [:file_changes, { path: "a.rb" }]]
      .product([40, 100]) do |(tool, arguments), limit|
      all = pages(tool, limit:, **arguments)
      assert_operator all.size, :>, 1
      assert_equal ids.sort, all.flat_map { _1.column("id") }.sort
    end
  end

  def test_each_file_of_a_patch_has_its_own_diff
    patch = PATCH.sub("*** End", "*** Add File: new.rb\n+hello\n*** End")
    write_codex([codex_message("user", "round it"), codex_call("c", "apply_patch", patch),
                 codex_output("c", "Success")])
    row, *others = ask(:file_changes, path: "app", diff: true).rows
    assert_equal [PATCH_AS_DIFF, "round it", 1, []], [*row.values_at("diff", "prompt", "added"), others]
  end

  def test_what_could_not_be_read_is_said
    write_claude([claude_user("hello"), "{damaged\n", claude_user("again")], id: "s1-and-more")
    write(".local/share/opencode/opencode.db", "not a database" * 100)
    { list_sessions: {}, search_sessions: { query: "zzz" }, read_session: { id: "s1" }, file_changes: {}, usage: {} }
      .each do |tool, arguments|
      assert_match(/may be incomplete .*could not be read: 1; damaged .*: 1; agents: claude, opencode/,
                   ask(tool, **arguments).text)
    end
    assert_includes refusal(:read_session, id: "nothing"), "could not be read: 1"
  end

  def test_a_wrong_argument_is_explained
    write_claude([claude_user("hello")])
    { [:search_sessions, {}] => "query must be text", [:search_sessions, { query: '" "' }] => "1 to 20 words",
      [:usage, { limit: 0 }] => "from 1 to 100", [:usage, { by: "day" }] => "a list",
      [:usage, { agent: "hal" }] => "one of claude", [:usage, { since: "2026-13-45" }] => "since must be",
      [:usage, { project: "/" }] => "This tool takes: by", [:file_changes, { path: "a\0" }] => "path must be",
      [:read_session, { id: "s1", cursor: "9.0.0" }] => "cursor must",
      [:read_session, { id: "s1", cursor: "0.0.99" }] => "cursor must",
      [:read_session, { id: "s1", around: 0, from: 0 }] => "either" }.each do |(tool, arguments), words|
      assert_includes refusal(tool, **arguments), words
    end
    assert_equal %w[hello], ask(:read_session, id: "s1", from: nil).column("text")
  end

  private

  def diff_in_input?(sample, change)
    calls = truth(sample)["sessions"].flat_map { |session| session.fetch("tool_calls", []) }
    !change.diff.nil? && calls.none? { |call| call["call_id"] == change.call.id && call["diff_only_in_result"] }
  end

  def assert_read_whole(session)
    rows = pages(:read_session, id: session.uid, full: true).flat_map(&:rows).select { _1["index"] }
    starts = rows.reject { |row| row["characters"]&.match?(/\A[1-9]/) }
    parts = Sessions.read(session).messages.each_with_index.flat_map do |one, index|
      one.parts.map { |part| [index, part.type.to_s] }
    end
    assert_equal(parts, starts.map { |row| row.values_at("index", "type") })
  end
end
