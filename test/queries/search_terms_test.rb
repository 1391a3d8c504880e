# frozen_string_literal: true

require "test_helper"

# Several terms, the place of a match in its session, and its neighbours.
class SearchTermsTest < HomeTest
  def test_a_session_must_hold_every_term_and_its_best_messages_are_first
    prompts("zip it", "the manifest", "nothing", "a zip with a manifest")
    prompts("zip only", id: "s2")

    assert_equal([["claude:s1", 3], ["claude:s1", 0], ["claude:s1", 1]],
                 search(%w[zip manifest]).map { |match| [match.uid, match.index] })
    assert_equal ["claude:s1"], Sessions.search_sessions(["zip", /manifest/], env:).map(&:uid).to_a
    assert_equal "claude:s1\n", cli("search", "zip", "manifest", "-l").out
  end

  def test_terms_may_be_far_apart_in_a_long_log
    prompts("zip", *Array.new(6000) { "filler " * 100 }, "manifest", "end")

    assert_equal [0, 6001], search(%w[zip manifest]).map(&:index)
    assert_equal([[6000], [6002]], search("manifest", context: 1).first.then { [_1.before, _1.after] }
                                                                 .map { |side| side.map(&:index) })
  end

  def test_an_index_is_the_same_whenever_it_is_found
    prompts("a zip", "nothing", "a zip", "the manifest of a zip")
    later = search(%w[zip manifest])
    at_once = search(%w[zip manifest], indexed: true)
    prompts("a zip", "nothing", "a zip", "the manifest of a zip", "a newer zip with a manifest")

    assert_equal [[3, 0, 2]] * 3, [at_once, Marshal.load(Marshal.dump(later)), later].map { _1.map(&:index) }
  end

  def test_a_match_that_the_log_has_lost_has_no_index
    prompts("nothing", "a zip")
    match = search("zip").first
    prompts("another zip")

    assert_nil match.index
  end

  def test_a_letter_that_only_folds_to_an_ascii_one_is_found
    prompts("\u212Aiwi", "ma\u017Fk", "plum")

    assert_equal([[0], [1], [2]], %w[kiwi mask plum].map { |word| search(word).map(&:index) })
  end

  SAMPLES.each do |sample|
    define_method("test_an_index_is_a_place_in_the_messages_of_#{sample.tr("^a-z0-9", "_")}") do
      use_samples(sample)
      matches = search("the") + search("e", in: :all)

      refute_empty matches
      matches.group_by(&:session).each do |session, own|
        messages = Sessions.read(session).messages
        assert_equal(own.map { [_1.role, _1.at] }, own.map { messages.fetch(_1.index).to_h.values_at(:role, :at) })
      end
      Sessions.prompts(env:).each do |prompt|
        assert_equal prompt.text, Sessions.read(prompt.session).messages.fetch(prompt.index).prompt
      end
    end
  end

  def test_damage_is_told_once_though_a_log_is_read_twice
    write_claude([claude_user("first"), "{broken\n", claude_user("zip")])
    run = cli("search", "zip", "--json")

    assert_equal [1], run.json.map { _1["index"] }
    assert_match(/\Amet 1 damaged line:/, run.err)
  end

  def test_neighbours_are_printed_once
    prompts("one", "zip a", "two", "zip b", "three", "four", "five", "zip c")
    lines = cli("search", "zip", "-C", "1").out.lines(chomp: true).drop(1)

    assert_equal(%w[0- 1: 2- 3: 4- -- 6- 7:], lines.map { |line| line.split.first })
    row = cli("search", "zip c", "-C", "2", "--json").json.first
    assert_equal([%w[four five], []], row.values_at("before", "after").map { |side| side.map { _1["excerpt"] } })
  end

  def test_case_can_be_ignored
    prompts("zip")

    assert_equal [1, 0], [cli("search", "ZIP").status, cli("search", "-i", "ZIP").status]
  end

  def test_short_flags_keep_the_meanings_that_they_had
    write_claude([claude_user("zip"), claude_reply([{ type: "thinking", thinking: "zip" }]), claude_user("zip 1")])
    counts = [%w[zip -l 1], %w[-l1 zip], %w[zip -i thinking], %w[zip --i thinking], %w[zip --s 2020-01-01], %w[-l 1]]

    assert_equal([1, 1, 3, 3, 2, 1], counts.map { |words| cli("search", *words, "--json").json.size })
  end

  private

  def prompts(*texts, id: "s1") = write_claude(texts.map { |text| claude_user(text) }, id:)
  def search(pattern, **options) = Sessions.search(pattern, env:, **options).to_a
end
