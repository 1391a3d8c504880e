# frozen_string_literal: true

require "test_helper"

class AmpTest < HomeTest
  include Conversations

  def test_a_thread
    write_thread([said("user", "Hello", meta: { sentAt: millis(1) })],
                 title: "Greeting", queuedMessages: [said("user", "Unsent")],
                 env: { initial: { trees: [{ uri: "file:///srv/caf%C3%A9", displayName: "Label" }] } })
    log = healthy(:amp)

    assert_equal [%w[Hello], [moment(1)]], [prompts(log), log.messages.map(&:at)]
    assert_equal ["Greeting", "/srv/café"], [log.session.title, log.session.project_path]
    assert_equal %w[amp threads continue T-1], log.resume_command
  end

  def test_results_and_their_failures
    runs = [{ status: "done", result: "ok" }, { status: "done", result: { exitCode: 1 } },
            { status: "error", error: { message: "denied" } }, { status: "rejected-by-user", reason: "Not now" }]
    blocks = runs.map.with_index { |run, index| { type: "tool_result", toolUseID: "c#{index}", run: } }
    partial = { type: "tool_use", id: "c9", name: "Bash", complete: false, input: {},
                inputPartialJSON: { json: '{"cm' } }
    write_thread([{ role: "user", content: blocks }, { role: "assistant", content: [partial] }])
    log = healthy(:amp)

    assert_equal [["c0", "ok", false], ["c1", '{"exitCode":1}', true], ["c2", "denied", true], ["c3", "Not now", true]],
                 results(log)
    assert_equal [[["Bash", "c9", '{"cm']], []], [calls(log), prompts(log)]
  end

  def test_injected_text_is_no_prompt
    shell = { type: "manual_bash_invocation", args: { cmd: "ls" }, toolRun: { result: { output: "a.rb" } } }
    write_thread([said("user", "Stay on task", source: { type: "course-correction" }), said("info", "Note"),
                  { role: "info", content: [shell] }])
    log = healthy(:amp)

    assert_equal [["Stay on task", "Note", "$ ls\na.rb"], []], [texts(log), prompts(log)]
  end

  def test_only_a_summary_in_the_thread_is_a_compaction
    summaries = [{ type: "message", summary: "All" }, { type: "thread", thread: "T-2" }]
    write_thread(summaries.map { |summary| { role: "info", content: [{ type: "summary", summary: }] } })

    assert_equal 1, healthy(:amp).compactions.size
  end

  def test_the_ledger_stands_in_only_for_a_reply_without_usage
    usage = { inputTokens: 100, outputTokens: 30, cacheReadInputTokens: 60, cacheCreationInputTokens: nil,
              totalInputTokens: 160 }
    events = [["inference", 1, 100], ["inference", 5, 20], ["title-generation", 5, 4000]].map do |type, id, input|
      { operationType: type, toMessageId: id, tokens: { input: } }
    end
    write_thread([said("assistant", "A", messageId: 1, usage:), said("assistant", "B", messageId: 5)],
                 usageLedger: { events: }, env: { initial: { tags: %w[model:undefined model:tagged] } })
    log = healthy(:amp)

    assert_equal [[120, 30, 60, nil, nil], %w[tagged]], [buckets(log.usage), log.models]
  end

  def test_a_fork_does_not_spend_its_copies_and_a_lookalike_does
    origin = write_thread([spend(100)])
    write_thread([spend(100), spend(20)], id: "T-2", originThreadID: "T-1", forkPointIndex: 0)
    write_thread([spend(100), spend(3)], id: "T-3",
                                         relationships: [{ threadID: "T-1", type: "fork", role: "child",
                                                           messageIndex: 0 }])
    write_thread([spend(100)], id: "T-4",
                               relationships: [{ threadID: "T-1", type: "handoff", role: "child", messageIndex: 0 }])
    assert_equal([20, 3, 100], %w[T-2 T-3 T-4].map { |id| healthy(:amp, id).usage.input })
    assert_equal 223, total_input

    File.delete(origin)
    assert_equal 223, total_input
  end

  def test_subagents_inside_the_thread_and_in_threads_of_their_own
    write_thread([said("user", "Hello"), spend(100), spend(20, parentToolUseId: "c1")], mainThreadID: nil)
    write_thread([said("user", "Task"), spend(3)], id: "T-2", mainThreadID: "T-1")
    log = healthy(:amp, "T-1")

    assert_equal [%w[Hello], 100, %w[T-1/c1 T-2]], [prompts(log), log.usage.input, subagent_ids(log)]
    assert_equal([["T-1", []]] * 2, log.subagents.map { |child| [child.parent_id, prompts(child)] })
    assert_equal 123, total_input
  end

  def test_only_threads_are_listed
    %w[threads/T-1.json threads/T-1.json.amptmp threads-development/T-2.json].each do |name|
      write("data/amp/#{name}", "{}")
    end
    %w[T-1 T-3].each { |id| write("#{CURSOR_IDE}/User/globalStorage/sourcegraph.amp/threads3/#{id}.json", "{}") }
    env["XDG_DATA_HOME"] = path("data")

    assert_equal %w[T-1 T-3], ids(:amp)
  end

  def test_a_providers_error
    write_thread([said("assistant", "", state: { type: "error", error: { message: "out of quota" } })])

    assert_provider_error :amp, "out of quota"
  end

  private

  def said(role, text, **more) = { role:, content: [{ type: "text", text: }], **more }
  def spend(input, **more) = said("assistant", "Done", usage: { inputTokens: input }, **more)

  def write_thread(messages, id: "T-1", **more)
    write_json(".local/share/amp/threads/#{id}.json", { id:, created: millis(0), messages:, **more })
  end
end
