# frozen_string_literal: true

require "test_helper"

class ThirdPartyTest < HomeTest
  class Reader < Sessions::Readers::Base
    def usage = messages.filter_map(&:usage).reduce(:+)

    private

    def message_for(record, _line_number)
      usage = Agent::Sessions::Usage.new(output: record["tokens"]) if record["tokens"]
      parts = [Agent::Sessions::Part.new(type: :text, text: record["text"])]
      Agent::Sessions::Message.new(role: record.fetch("who").to_sym, at: time_from(record["at"]), raw: record, parts:,
                                   model: record["model"], usage:)
    end
  end

  class Notebook < Sessions::Adapters::Base
    agent :notebook
    label "Notebook"
    fidelity :messages
    homedir :notebook, entry: { paths: "~/.notebook", env: "NOTEBOOK_HOME" }
    store :books, dir: "books", glob: "*.jsonl", format: :jsonl

    def self.reader_class = Reader
    def project_path_for(path) = scan_jsonl_for_key(path, "cwd")&.fetch("cwd")
  end

  def setup
    Sessions.register(Notebook)
    write_lines(".notebook/books/first.jsonl",
                [{ who: "user", text: "Is the café open?", cwd: PROJECT, at: "2026-03-02T12:00:00Z" },
                 { who: "assistant", text: "Until six.", tokens: 5, model: "small", at: "2026-03-02T12:00:01Z" },
                 { who: "assistant", text: "Or seven.", tokens: 7, model: "large", at: "2026-04-15T12:00:00Z" }])
  end

  def teardown
    Sessions.registry.delete(:notebook)
    super
  end

  def test_it_is_located_verified_and_listed
    assert_equal path(".notebook/books"), Sessions.locate(:notebook, env:).effective.path
    assert_equal [:pass], Sessions.verify(:notebook, env:).map(&:status)
    assert_equal ["notebook:first"], Sessions.for_project(PROJECT, env:).map(&:uid).to_a
  end

  def test_its_variable_moves_the_store
    store = Sessions.locate(:notebook, env: env.merge("NOTEBOOK_HOME" => "/elsewhere"))

    assert_equal "/elsewhere/books", store.effective.path
  end

  def test_its_reader_skips_damage_with_a_warning
    write_lines(".notebook/books/second.jsonl", ["{oops\n", { who: "user", text: "Still here" }])
    second = reader(:notebook, "second")

    assert_equal ["Still here"], second.messages.map(&:text)
    assert_equal 1, second.warnings.grep(/line 1/).size
  end

  def test_search_covers_it_beside_the_built_in_agents
    write_claude([claude_user("The café shuts early")])

    assert_equal %w[claude:s1 notebook:first], Sessions.search("café", env:).map(&:uid).sort
  end

  def test_usage_is_split_by_its_times_and_models
    rows = Sessions.usage(by: %i[month model], env:).map { |row| [*row.group.values, row.usage.output] }

    assert_equal [["2026-03", "small", 5], ["2026-04", "large", 7]], rows
  end

  def test_its_requests_are_priced
    report = Sessions.usage(env:, prices: { "large" => { input: 1, output: 1000 } })

    assert_equal [0.007, 5], [report.estimated_cost, report.unpriced_tokens]
    assert_equal 12, Sessions.estimate(sessions(:notebook).first).unpriced_tokens
  end

  def test_show_prints_it
    assert_match(/\AIs the café open\?\n.*Until six\./m, cli("show", "notebook:fir").out)
  end

  def test_a_reader_that_raises_costs_only_its_own_session
    write_lines(".notebook/books/second.jsonl", [{ text: "Nobody said this" }])
    run = cli("usage", "--json")

    assert_equal [1, 12], [run.status, run.json.first["output"]]
    assert_match(/second\.jsonl could not be read \(KeyError/, run.err)
  end

  def test_a_subclass_of_a_built_in_adapter_reads_its_own_store
    Sessions.register(Class.new(Sessions::Adapters::Claude) do
      agent :notebook
      homedir :notebook, entry: { paths: "~/.work" }
      store :projects, dir: "projects", glob: "*/*.jsonl", format: :jsonl
    end)
    write_lines(".work/projects/-srv-shop/w1.jsonl", [claude_user("At work")])

    assert_equal([["notebook:w1", PROJECT]], sessions(:notebook).map { |session| [session.uid, session.project_path] })
    assert_equal ["At work"], reader(:notebook).messages.map(&:text)
  end
end
