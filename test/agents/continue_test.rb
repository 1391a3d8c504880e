# frozen_string_literal: true

require "test_helper"

class ContinueTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets

  def test_the_listing_gives_the_start_and_is_no_session
    env["CONTINUE_GLOBAL_DIR"] = path("moved")
    write_json("moved/sessions/s1.json", { title: "Untitled Session", workspaceDirectory: "file:///srv/caf%C3%A9",
                                           history: [item("user", "Hello")] })
    write_json("moved/sessions/sessions.json", [{ sessionId: "s1", dateCreated: millis(0).to_s }])

    assert_equal [["s1", moment(0), "Hello", "/srv/café"]],
                 (sessions(:continue).map { [_1.id, _1.started_at, _1.title, _1.project_path] })
    assert_nil reader(:continue).resume_command
  end

  def test_the_samples_diff_exit_code_and_forked_prompts
    use_samples("continue/1.5.47")
    found = healthy(:continue, "26e6").tool_calls

    assert_includes found[2].diff, "@@ -1,3 +1,3 @@"
    assert_equal 2, found[4].exit_code
    assert_equal 6, Sessions.prompts(env:).count
  end

  def test_totals_hold_what_has_no_message_and_a_fork_starts_at_zero
    write_session([spend(100), spend(20)], usage: { promptTokens: 150, completionTokens: 9, totalCost: 4.5 })
    write_session([spend(100), spend(20)], id: "fork", usage: { promptTokens: 0, completionTokens: 0 })

    assert_equal Sessions::Usage.new(input: 140, output: 9, cache_read: 10), healthy(:continue, "s1").usage
    assert_equal [nil, { "m" => 140 }], [healthy(:continue, "fork").usage, input_by(:model)]
  end

  def test_without_totals_the_messages_count_and_their_copies_do_not
    write_session([spend(100), spend(100)])
    write_session([spend(100), spend(100), spend(20)], id: "fork")
    write_session([item("assistant", "No counts")], id: "editor")

    assert_equal [205, nil], [total_input, healthy(:continue, "editor").usage]
  end

  def test_what_the_cli_adds_is_no_prompt
    shell = state("shell-1-abc", "errored", "no such file", command: "ls x")
    write_session([item("assistant", "So far").merge(conversationSummary: "So far"), item("user", "continue"),
                   item("assistant", "").merge(toolCallStates: [shell]), item("user", "continue")])
    log = healthy(:continue)

    assert_equal [[:system, "So far"], [:user, "continue"], [:user, "$ ls x\nno such file"], [:user, "continue"]],
                 dialogue(log)
    assert_equal [%w[continue], [], 1], [prompts(log), log.tool_calls, log.compactions.size]
  end

  def test_how_calls_end
    states = [state("a", "canceled", "Permission denied by user"), state("b", "canceled", "Stopped"),
              state("c", "calling", nil), state("d", "errored", "Broken")]
    write_session([item("assistant", "").merge(toolCallStates: states)])

    assert_equal %i[denied unanswered unanswered failed], healthy(:continue).tool_calls.map(&:status)
  end

  def test_the_forms_of_the_editors
    picture = [{ type: "text", text: "See" }, { type: "imageUrl", imageUrl: { url: PNG_URL } }]
    write_session([item("user", picture).merge(contextItems: [{ name: "a.rb", content: "puts 1" }]),
                   item("thinking", "Hm"),
                   item("assistant", "", toolCalls: [{ id: "a" }, { id: "b", function: { name: "ls" } }])
                     .merge(toolCallState: state("a", "done", "One"), reasoning: { text: "Well" }),
                   item("tool", "One", toolCallId: "a"), item("tool", "Two", toolCallId: "b"),
                   item("assistant", "Done").merge(conversationSummary: "All of it")])
    log = healthy(:continue)

    assert_equal [%w[See], %w[Hm Well], [["file", "puts 1"]], [PNG]],
                 [prompts(log), thoughts(log), others(log), pictures(log)]
    assert_equal [["a", "One", false], ["b", "Two", false]], results(log)
    assert_equal [[:assistant, "Done"], [:system, "All of it"]], dialogue(log).last(2)
  end

  def test_a_reply_waits_for_its_tools
    reply = ->(*ended) { item("assistant", "Running").merge(toolCallStates: [state("a", *ended)]) }
    File.utime(Time.now, Time.now - 60, write_session([item("user", "Go"), reply.call("calling", nil)]))
    log = reader(:continue)
    early = log.read_from
    write_session([item("user", "Go"), reply.call("done", "Out"), item("assistant", "Strea")])
    later = log.read_from(early.cursor)

    assert_equal [%w[Go], %w[Running], false], [early.messages.map(&:text), later.messages.map(&:text), later.reset?]
  end

  def test_a_file_that_is_emptied_to_be_rewritten_is_no_reset
    file = write_session([item("user", "Go")])
    log = reader(:continue)
    first = log.read_from
    File.truncate(file, 0)
    between = log.read_from(first.cursor)
    write_session([item("user", "Go"), item("user", "On")])
    last = log.read_from(between.cursor)

    assert_equal [[%w[Go], false], [[], false], [%w[On], false]],
                 ([first, between, last].map { [_1.messages.map(&:text), _1.reset?] })
  end

  def test_credentials_are_neither_scanned_nor_archived
    write_session([item("user", "Hello")])
    token = fake_token
    write(".continue/config.yaml", "apiKey: #{token}")
    write_json(".continue/auth.json", { token: })

    assert_equal [[], 1], [Sessions.secrets(env:).to_a, archive.copies.size]
    refute_includes bytes_in(vault), token
  end

  def test_a_cut_document_keeps_its_whole_items_and_an_unknown_role_warns
    file = write_session([item("user", "One"), item("oracle", "Two"), item("user", "Lost")])
    File.write(file, File.read(file)[/.*Lo/m])
    log = reader(:continue)

    assert_equal [[:user, "One"], [:unknown, "Two"]], dialogue(log)
    assert_match(/partly not valid.*oracle/m, log.warnings.join)
  end

  def test_a_copied_reply_does_not_fit_in_totals_that_lack_its_cached_tokens
    replies = [90_000, 1000].map do |cache_read_tokens|
      item("assistant", "Done",
           usage: { prompt_tokens: 5, completion_tokens: 100, prompt_tokens_details: { cache_read_tokens: } })
    end
    totals = { promptTokens: 55, completionTokens: 600, promptTokensDetails: { cachedTokens: 3000 } }
    write_session(replies, usage: totals)

    assert_equal Sessions::Usage.new(input: 55, output: 600, cache_read: 3000), healthy(:continue).usage
  end

  private

  def item(role, content, **more) = { message: { role:, content:, **more }, contextItems: [] }

  def spend(input)
    item("assistant", "Done",
         usage: { prompt_tokens: input, completion_tokens: 1, prompt_tokens_details: { cached_tokens: 5 }, model: "m" })
  end

  def state(id, status, output, **arguments)
    { toolCallId: id, toolCall: { id:, function: { name: "Bash", arguments: JSON.generate(arguments) } }, status:,
      output: output && [{ content: output }] }.compact
  end

  def write_session(history, id: "s1", **more)
    write_json(".continue/sessions/#{id}.json", { sessionId: id, workspaceDirectory: "/srv", history:, **more })
  end
end
