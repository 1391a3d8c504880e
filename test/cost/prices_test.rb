# frozen_string_literal: true

require "test_helper"

class PricesTest < HomeTest
  include Spending

  def test_each_bucket_has_its_own_price_and_reasoning_is_output
    write_claude([spent(input_tokens: 1000, output_tokens: 2000, output_tokens_details: { thinking_tokens: 500 },
                        cache_read_input_tokens: 100_000, cache_creation_input_tokens: 14_000,
                        cache_creation: { ephemeral_1h_input_tokens: 10_000 })])

    assert_cost 0.003 + 0.03 + 0.03 + 0.015 + 0.06
    assert_nil usage.total.cost
  end

  def test_a_long_prompt_is_dearer_and_two_short_ones_are_not
    write_claude([spent(input_tokens: 200_000), spent(input_tokens: 200_000)])

    assert_cost 1.2
    write_claude([spent(input_tokens: 1, cache_read_input_tokens: 200_000, output_tokens: 1000)])

    assert_cost 0.000006 + 0.12 + 0.0225
  end

  def test_a_request_has_the_price_of_its_own_day
    times = %w[2026-03-12T23:59:59Z 2026-03-13T00:00:00Z]
    write_claude(times.map { |at| spent(model: "claude-opus-4-6", at:, input_tokens: 300_000) })

    assert_cost 3 + 1.5
  end

  def test_a_request_has_the_price_of_its_own_hour
    times = %w[2025-06-01T00:29:00Z 2025-06-01T00:30:00Z]
    write_claude(times.map { |at| spent(model: "deepseek-chat", at:, input_tokens: MILLION) })

    assert_cost 0.135 + 0.27
  end

  def test_fast_mode_has_its_own_price_or_none
    write_claude([spent(model: "claude-opus-4-6", speed: "fast", output_tokens: 1000, cache_creation_input_tokens: 1000,
                        cache_creation: { ephemeral_1h_input_tokens: 1000 }),
                  spent(speed: "fast", output_tokens: 7), spent(service_tier: "platinum", output_tokens: 2)])

    assert_estimate [0.21, 9, ["#{SONNET} (fast)", "#{SONNET} (other tier)"]]
  end

  def test_a_priority_request_is_never_priced_as_a_standard_one
    settings = lambda do |service_tier|
      codex_line("event_msg", type: "thread_settings_applied", thread_settings: { service_tier: })
    end
    write_codex([codex_turn("gpt-5.4"), settings["priority"],
                 codex_spent(1, at: "2026-10-11T12:00:00Z", output_tokens: 5),
                 codex_spent(2, at: "2026-10-20T12:00:00Z", output_tokens: 1000), settings[nil],
                 codex_spent(3, at: "2026-10-20T13:00:00Z", output_tokens: 1000)])

    assert_estimate [0.045, 5, ["gpt-5.4 (priority)"]]
  end

  def test_claudes_web_searches_count_once_though_a_fork_copies_them
    call = claude_reply([{ type: "tool_use", id: "t1", name: "WebSearch", input: {} }],
                        id: "msg_0", model: SONNET, usage: { output_tokens: 1000 })
    result = claude_user([{ type: "tool_result", tool_use_id: "t1", content: "Found" }],
                         toolUseResult: { searchCount: 3 })
    rows = [call, result, spent(output_tokens: 1000, server_tool_use: { web_search_requests: 2 })]
    %w[first fork].each { |id| write_claude(rows, id:) }

    assert_cost 0.03 + 0.05
  end

  def test_codexs_web_searches_count_but_not_the_pages_it_opens
    calls = %w[search open_page search].map do |type|
      codex_line("response_item", type: "web_search_call", action: { type: })
    end
    write_codex([codex_turn("gpt-5.4"), *calls, codex_spent(1, output_tokens: 1000),
                 codex_spent(2, output_tokens: 1000)])

    assert_cost 0.03 + 0.02
  end

  def test_the_advisor_has_the_price_of_its_own_model
    advice = { type: "advisor_message", model: "claude-opus-4-6", output_tokens: 1000 }
    write_claude([spent(output_tokens: 1000, iterations: [advice])])

    assert_cost 0.015 + 0.025
  end

  def test_one_hour_writes_are_those_of_every_iteration
    step = { type: "message", cache_creation: { ephemeral_1h_input_tokens: 1000 } }
    write_claude([spent(cache_creation_input_tokens: 2000, cache_creation: step[:cache_creation],
                        iterations: [step, step])])

    assert_cost 0.012
  end

  def test_a_total_of_many_requests_is_not_one_long_prompt
    metrics = { "claude-sonnet-4.5" => { usage: { inputTokens: MILLION, outputTokens: 0 } } }
    write_copilot([["session.shutdown", { modelMetrics: metrics }]])

    assert_cost 3
  end

  def test_copilots_cache_can_be_for_an_hour
    counts = { model: "claude-haiku-4.5", inputTokens: 1000, cacheWriteTokens: 1000, cacheTtlSeconds: 3600 }
    write_copilot([["session.usage_record", { usage: counts }]])

    assert_cost 0.002
  end

  def test_the_agents_own_cost_stands_unless_it_is_zero
    replies = [0.5, 0].map do |total|
      counts = { output: 1000, cacheWrite: 1000, cacheWrite1h: 1000, cost: { total: } }
      { type: "message", id: total.to_s, timestamp: TIME, message: { role: "assistant", model: SONNET, usage: counts } }
    end
    write_lines(".pi/agent/sessions/--srv--/one.jsonl", replies)

    assert_cost 0.5 + 0.015 + 0.006
    assert_equal [0.5, 2000], [usage.total.cost, usage.estimate.uncosted_tokens]
    assert_match(/^TOTAL .* \$0\.50\+ +\$0\.52$/, cli("usage").out)
  end

  def test_tokens_whose_cost_is_written_apart_are_not_charged_again
    use_samples(CURRENT.grep(/cursor_ide/))

    assert_cost usage.total.cost
  end

  def test_each_spelling_of_a_model_has_its_price
    ["claude-haiku-4.5", "claude-haiku-4-5-20251001", "anthropic/claude-haiku-4.5", "Claude-Haiku-4-5[1m]",
     "us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5@20251001",
     "claude-4.5-haiku-thinking"].each do |model|
      assert_equal [model, 0.005], [model, cost_of(model)]
    end
    assert_equal [0.015, 0.015, 0.01, 0.006],
                 %w[claude-4.5-sonnet claude-sonnet-4-20250514 openai/gpt-5-codex codex-mini-latest].map { cost_of(_1) }
  end

  def test_a_similar_name_has_no_price
    names = ["claude-opus-4-10", "claude-haiku-4-5-turbo", "claude-haiku-4-5:free", "claude-sonnet-4-55", "claude-27",
             "gpt-5-nano-pro", "gemini-2.5-pro-ultra", "sonnet", "", "claude-#{"a" * 500}"]

    assert_empty(names.select { |model| cost_of(model) })
  end

  def test_a_user_adds_a_model_and_overrides_another
    write_claude([spent(model: "local", output_tokens: MILLION),
                  spent(model: "#{SONNET}-20250929", output_tokens: MILLION),
                  spent(speed: "fast", output_tokens: MILLION), spent(model: "#{SONNET}-x", output_tokens: 3)])
    prices = { local: { input: 0, output: 0 }, "claude-sonnet-4.5" => { input: 1, output: 2 },
               "#{SONNET} (fast)" => { input: 1, output: 40 } }

    [prices, write_json("prices.json", prices)].each { |own| assert_estimate [42, 3, ["#{SONNET}-x"]], prices: own }
  end

  def test_what_a_users_price_leaves_out_is_unpriced
    write_claude([spent(output_tokens: MILLION, cache_read_input_tokens: 40,
                        server_tool_use: { web_search_requests: 2 })])
    prices = write_json("prices.json", SONNET => { input: 1, output: 2 })

    assert_estimate([2, 40, [SONNET]], prices:)
    assert_includes cli("usage", "--prices", prices).err, "no price for 40 tokens and 2 web searches"
  end

  def test_bad_prices_are_refused_by_name
    { "{" => "not valid JSON", "\xff" => "not valid JSON", "[]" => "not a JSON object",
      '{"m":3}' => '"m" needs an object',
      '{"m":{"input":1}}' => "needs both", '{"m":{"input":1,"ouput":1}}' => 'unknown key "ouput"',
      '{"m":{"input":-1,"output":1}}' => 'input of "m" must be', '{"m":{"input":1,"output":"2"}}' => "must be a number",
      nil => "could not be read (No such file" }.each do |text, reason|
      file = text ? write("prices.json", text) : path("none.json")
      run = cli("usage", "--prices", file)

      assert_equal [1, ""], [run.status, run.out]
      assert_match(/\A#{Regexp.escape(file)}: .*#{Regexp.escape(reason)}/, run.err)
    end
  end

  def test_a_row_keeps_its_estimate_when_it_is_copied
    write_claude([spent(output_tokens: 1000)])
    row = usage(by: :block).first

    assert_equal %i[group sessions usage], row.to_h.keys
    [row.with(sessions: 9), Marshal.load(Marshal.dump(row)), row.dup].each do |copy|
      assert_equal [0.015, row.block], [copy.estimated_cost, copy.block]
    end
  end

  def test_every_grouping_of_the_samples_has_the_same_estimate
    use_samples(CURRENT)
    estimates = Sessions::UsageQuery::KEYS.map { |by| usage(by:).estimate }

    assert_equal [estimates.first], estimates.uniq
    assert_operator estimates.first.cost, :>, usage.total.cost
  end

  def test_one_sessions_estimate_leaves_out_what_it_copied
    write_claude([spent(output_tokens: 9000, row: { forkedFrom: {} }), spent(output_tokens: 2000),
                  spent(model: "local", output_tokens: 4)])

    assert_in_delta 0.03, Sessions.estimate(sessions(:claude).first).cost, 1e-12
    assert_match(/^Estimate +\$0\.03\+ at the list prices of 20.*; no price for 4 tokens .*: local$/,
                 cli("show", "s1").out)
  end

  private

  def assert_cost(dollars)
    assert_in_delta dollars, usage.estimated_cost, 1e-9
    assert_predicate usage.estimate, :complete?
  end

  def assert_estimate(expected, **options)
    assert_equal expected, usage(**options).estimate.to_h.values_at(:cost, :unpriced_tokens, :unpriced_models)
  end

  def cost_of(model)
    write_claude([spent(model:, output_tokens: 1000)])
    usage.estimated_cost
  end
end
