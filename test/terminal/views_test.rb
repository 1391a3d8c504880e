# frozen_string_literal: true

require "test_helper"

class TerminalViewsTest < HomeTest
  include Screens

  VIEWS = [%w[list], %w[list --subagents], %w[usage], %w[usage --by session], %w[usage --by month,model,repo],
           %w[usage --by block], %w[tools], %w[tools --by file], %w[tools --failed], %w[changes], %w[du --by session],
           %w[du --by project], %w[audit], %w[limits], %w[prompts], %w[search the -C 1], %w[search the -l],
           %w[show 6bb4d3b4], %w[help], %w[help search]].freeze

  VIEWS.each do |argv|
    define_method("test_#{argv.join("_")}_fits_80_columns") do
      use_samples(CURRENT)
      shown = screen(*argv)

      assert_equal 0, shown.status, shown.text
      refute_empty shown.lines
      assert_empty(shown.lines.select { |line| line.size > 80 })
    end
  end

  def test_wide_characters_count_double
    write_claude([claude_user("漢" * 100)])

    [%w[list], %w[show s1], %w[search 漢], %w[du --by session]].each do |argv|
      widths = screen(*argv).lines.map { |line| line.size + line.count("漢") }
      assert_includes 70..80, widths.max, argv.first
    end
  end

  def test_numbers_are_short_only_where_there_is_no_room
    usage = { input_tokens: 143_612_345, output_tokens: 99_111_222, cache_read_input_tokens: 1_987_654_321,
              cache_creation_input_tokens: 123_456_789 }
    write_claude([claude_reply("Done", usage:)])

    assert_match(/^claude .* 143\.6M +99\.1M .* 2\.0B +123\.5M/, screen("usage").text)
    assert_includes screen("usage", columns: 160).text, "143,612,345"
  end

  def test_list_has_titles_and_no_subagents
    write_codex([codex_message("user", "Plan the work")])
    write_codex([codex_message("user", "Do a part")],
                number: 2, source: { subagent: { thread_spawn: { parent_thread_id: thread_id(1) } } })

    assert_equal ["Plan the work"], screen("list").text.scan(/Plan the work|↳/)
    assert_includes screen("list", "--subagents").text, "↳"
    assert_equal [2, 2], [cli("list").out.lines.size, JSON.parse(screen("list", "--json").text).size]
  end

  def test_agents_that_are_not_installed_take_one_line
    write_claude([claude_user("Hello")])

    %w[where doctor].each do |command|
      text = screen(command, columns: 160).text
      assert_match(/^not installed: codex, pi, .*grok/, text)
      assert_equal 1, text.scan("codex").size
    end
    assert_match(/- not installed: /, screen("doctor", "codex").text)
    assert_match(/- agent is installed: /, cli("doctor", "codex").out)
  end

  def test_an_empty_answer_says_where_we_looked
    [%w[list], %w[search x], %w[usage], %w[prompts], %w[tools], %w[show latest]].each do |argv|
      assert_match(%r{looked for:\n +claude +~/\.claude/projects$}, screen(*argv).text)
      refute_includes cli(*argv).err, "looked"
    end
  end

  def test_show_styles_markdown_and_a_pipe_gets_it_as_written
    reply = "# Plan\n\nUse **care** with `rake`."
    write_claude([claude_user("Hello"), claude_reply(reply)])
    shown = screen("show", "s1")

    assert_includes shown.text, "Use care with rake."
    assert_match(/\e\[[\d;]+mcare\e/, shown.raw)
    assert_includes cli("show", "s1").out, "Use **care** with `rake`."
    refute_includes screen("show", "s1", NO_COLOR: "1").raw, "\e["
  end

  def test_long_views_go_through_the_pager
    write_claude([claude_user("Hello")])
    pager = fake_program("pager", 'puts "LESS=" + ENV["LESS"], $stdin.readlines.map { "> " + _1 }')

    [%w[show s1], %w[list], %w[prompts]].each do |argv|
      assert_match(/\ALESS=FRX\n(> .*\n)+\z/, screen(*argv, PAGER: pager).text)
      refute_includes screen(*argv, "--no-pager", PAGER: pager).text, "LESS"
    end
  end

  def test_leaving_the_pager_early_is_no_error
    write_claude(Array.new(3000) { |number| claude_user("Prompt #{number} #{"word " * 40}") })
    shown = screen("show", "s1", PAGER: fake_program("pager", 'puts "left"'))

    assert_equal [0, "left\n"], [shown.status, shown.text]
  end

  def test_a_pager_that_cannot_run_is_named
    write_claude([claude_user("Hello")])
    shown = screen("show", "s1", PAGER: "no-such-pager")

    assert_equal [1, %(the pager "no-such-pager" cannot be run (see --no-pager)\n)], [shown.status, shown.text]
    assert_includes screen("show", "s1", PAGER: nil, PATH: path("bin")).text, "Hello"
  end
end
