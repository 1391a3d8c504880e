# frozen_string_literal: true

require "test_helper"

class SearchTest < HomeTest
  def test_case_matters_only_with_a_capital
    prompts("Über alles", "über uns")

    assert_equal ["Über alles", "über uns"], excerpts("über")
    assert_equal ["Über alles"], excerpts("Über")
  end

  def test_text_is_matched_however_it_is_escaped
    spellings = ["caf\\u00e9 a/b", "caf\\u00E9 a\\/b", "\\u0063afé a/b"]
    write_claude(spellings.map { |text| "#{JSON.generate(claude_user("TEXT")).sub("TEXT") { text }}\n" })

    assert_equal ["café a/b"] * 3, excerpts("café a/b")
  end

  def test_quotes_and_newlines_are_found_and_json_syntax_is_not
    prompts("say \"hello\"\nand go")

    assert_equal 1, excerpts("\"hello\"\nand").size
    assert_empty excerpts("role", in: :all)
    assert_empty excerpts("\\n", in: :all)
  end

  def test_a_pattern_is_literal_unless_asked
    prompts("v1.2", "v132")

    assert_equal ["v1.2"], excerpts("1.2")
    assert_equal ["v1.2", "v132"], excerpts("1.2", regex: true)
    assert_equal ["v132"], excerpts(/V\d{3}/i)
    assert_raises(ArgumentError) { excerpts("(", regex: true) }
  end

  def test_places_widen_the_search
    blocks = [{ type: "thinking", thinking: "tax?" }, { type: "tool_use", name: "Grep", input: { pattern: "tax" } }]
    write_claude([claude_user("tax rules", isMeta: true), claude_user("tax"),
                  *blocks.map { |block| claude_reply([block]) }, claude_reply("tax is 5%")])

    assert_equal %i[prompts replies], search("tax").map(&:place)
    assert_equal %i[prompts tools replies], search("tax", in: :tools).map(&:place)
    assert_equal %i[replies], search("tax", in: :replies).map(&:place)
    assert_equal %i[context prompts thinking tools replies], search("tax", in: :all).map(&:place)
  end

  def test_the_newest_session_is_first_and_subagents_follow_their_parent
    FileUtils.touch(write_codex([codex_message("user", "tax")]), mtime: Time.now - 60)
    prompts("tax")
    write_lines(".claude/projects/-srv-shop/s1/subagents/agent-a1.jsonl", [claude_reply("tax", isSidechain: true)])

    assert_equal([[:claude, nil], [:claude, "s1"], [:codex, nil]],
                 search("tax").map { |match| [match.session.agent, match.session.parent_id] })
  end

  def test_the_highlight_is_in_characters_of_a_short_excerpt
    prompts("#{"🛒 " * 300}Needle#{" é" * 300}")
    match = search("needle").first

    assert_equal "Needle", match.excerpt[match.highlight]
    assert_operator match.excerpt.size, :<, 300
  end

  def test_times_apply_to_each_message
    write_claude([claude_user("tax in March"), claude_user("tax in May", timestamp: "2026-05-10T12:00:00Z")])

    assert_equal ["tax in May"], excerpts("tax", since: "2026-04-01")
    assert_equal ["tax in March"], excerpts("tax", until: "2026-04-01")
  end

  def test_it_is_lazy_and_takes_a_limit
    matches = Sessions.search("tax", env:, limit: 2)
    prompts("tax 1", "tax 2", "tax 3")

    assert_instance_of Enumerator::Lazy, matches
    assert_equal ["tax 1", "tax 2"], matches.map(&:excerpt).to_a
  end

  private

  def prompts(*texts) = write_claude(texts.map { |text| claude_user(text) })
  def search(pattern, **options) = Sessions.search(pattern, env:, **options).to_a
  def excerpts(pattern, **options) = search(pattern, **options).map(&:excerpt)
end
