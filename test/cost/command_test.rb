# frozen_string_literal: true

require "test_helper"

class UsageCommandTest < HomeTest
  include Spending

  def test_a_part_is_marked_and_its_models_are_named
    write_claude([spent(output_tokens: MILLION), spent(model: "local\e[2J", output_tokens: 40)])
    run = cli("usage", "--by", "model")

    assert_equal(["$15.00", "?", "$15.00+"], run.out.lines.drop(1).map { |line| line[/\$\S+|\?/] })
    assert_equal ["estimated at the list prices of #{Sessions::Prices::DATE}, which a subscription does not pay",
                  "no price for 40 tokens (see --prices): local\\e[2J"], run.err.lines(chomp: true)
    assert_equal([[15, 0], [nil, 40]],
                 cli("usage", "--by", "model", "--json").json.map { _1.values_at("estimated_cost", "unpriced_tokens") })
  end

  def test_a_limit_keeps_the_largest_rows_and_the_whole_total
    write_claude([1, 30, 20].map { |count| spent(model: "m#{count}", output_tokens: count) })
    run = cli("usage", "--by", "model", "--limit", "2")

    assert_equal([%w[m30 30], %w[m20 20], %w[TOTAL 51]], run.out.lines.drop(1).map { _1.split.values_at(0, 3) })
    assert_includes run.err, "1 more row not shown, but in the total\n"
  end

  def test_a_limit_keeps_the_latest_times
    write_claude([[1, "a", 90], [2, "a", 1], [2, "b", 5], [3, "a", 2]].map do |month, model, count|
      spent(model:, at: "2026-0#{month}-15T12:00:00Z", output_tokens: count)
    end)

    assert_equal(["2026-02 / b", "2026-03 / a"],
                 cli("usage", "--by", "month,model", "--limit", "2", "--json").json.map { |row| row["group"] })
  end

  def test_csv_has_a_column_for_each_key_and_figure
    header = "agent,model,sessions,input,output,cache_read,cache_creation,reasoning,cost,estimated_cost," \
             "uncosted_tokens,unpriced_tokens,unpriced_searches\n"

    assert_equal header, cli("usage", "--by", "agent,model", "--csv").out
    write_claude([spent(output_tokens: 1000)])

    assert_equal "#{header}claude,#{SONNET},1,,1000,,,,,0.015,1000,0,0\n",
                 cli("usage", "--by", "agent,model", "--csv").out
  end

  def test_text_in_csv_is_never_a_formula
    { "=1+1" => "'=1+1", "+1" => "'+1", "-1" => "'-1", "@A1" => "'@A1", " =1" => "' =1", "\t=1" => "\\t=1",
      "a;=1" => %("a;'=1"), %(a",=1) => %("a"",=1"), "a\n=1" => "a\\n=1", "a-b" => "a-b" }.each do |model, cell|
      write_claude([spent(model:, output_tokens: 1)])

      assert_equal "#{cell},1,,1,,,,,,1,1,0\n", cli("usage", "--by", "model", "--csv").out.lines.last
    end
  end

  def test_two_formats_are_refused
    assert_equal [1, "", "use either --json or --csv\n"], cli("usage", "--json", "--csv").deconstruct
  end

  def test_the_abbreviations_of_project_still_mean_it
    %w[usage show].product(%w[-p --p --pr]).each do |word, flag|
      assert_equal({ project: "x" }, Sessions::CLI::Arguments.new(Sessions::CLI::COMMANDS[word], [flag, "x"]).options)
    end
  end
end
