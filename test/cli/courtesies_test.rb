# frozen_string_literal: true

require "test_helper"

class CourtesiesTest < HomeTest
  def test_agents_combine_with_commas
    use_samples(CURRENT)

    assert_equal %w[amp pi], cli("list", "--agent", "pi,amp", "--json").json.map { _1["agent"] }.uniq.sort
  end

  def test_help_takes_a_command
    assert_equal cli("search", "--help"), cli("help", "search")
  end

  def test_a_slip_gets_a_suggestion
    assert_includes cli("serach").err, "Did you mean search?"
    assert_includes cli("list", "--agent", "pi,cluade").err, "Did you mean claude?"
    refute_includes cli("xyzzy").err, "Did you mean"
  end

  def test_abbreviations_keep_their_meanings
    { %w[list --s 1d] => :since, %w[list --lo] => :long, %w[show --a pi] => :agent, %w[show -a pi] => :agent,
      %w[export --no] => :no_redact, %w[export --no-] => :no_redact, %w[export --pr x] => :project,
      %w[show --p x] => :project, %w[export --c] => :context, %w[list -s 1d] => :since }.each do |(word, *words), key|
      assert_equal [key], Sessions::CLI::Arguments.new(Sessions::CLI::COMMANDS[word], words).options.keys
    end
  end

  def test_csv_has_a_header_and_the_rows_of_json
    use_samples(CURRENT)

    [%w[list], %w[list --long], %w[search the], %w[search the -l], %w[prompts], %w[usage], %w[tools],
     %w[tools --failed], %w[changes], %w[du], %w[doctor], %w[audit], %w[limits], %w[secrets]].each do |argv|
      assert_equal cli(*argv, "--json").json.size + 1, cli(*argv, "--csv").out.lines.size, argv.join(" ")
    end
  end

  def test_a_prompt_is_no_formula_in_csv
    write_claude([claude_user('=SUM(1,"2")')])

    assert_equal %("'=SUM(1,""2"")"\n), cli("prompts", "--csv").out.lines.last.split(",", 5).last
  end

  def test_values_have_the_json_that_the_command_prints
    use_samples(CURRENT)
    values = { %w[list --limit 3] => Sessions.list(env:, limit: 3), %w[usage] => Sessions.usage(env:),
               %w[search the] => Sessions.search("the", env:).to_a, %w[prompts] => Sessions.prompts(env:),
               %w[tools] => Sessions.tools(env:), %w[changes] => Sessions.changes(env:),
               %w[tools --failed] => Sessions.tool_calls(status: :failed, env:).to_a,
               %w[where] => Sessions.all(env:) }

    values.each do |argv, value|
      refute_empty printed = cli(*argv, "--json").json
      assert_equal printed, JSON.parse(value.to_json), argv.join(" ")
    end
    assert_equal(cli("show", "6bb4d3b4", "--json").json.map { _1.except("uid", "index") },
                 Sessions.read("6bb4d3b4", env:).messages.map(&:as_json))
  end

  def test_a_match_keeps_its_index_in_a_copy
    write_claude([claude_user("one"), claude_user("two")])
    match = Sessions.search("two", env:).first

    assert_equal [1, 1], [match.with(role: :system).index, Marshal.load(Marshal.dump(match)).index]
  end
end
