# frozen_string_literal: true

require "test_helper"

# Edits and refusals, which the samples of these agents do not have.
class OtherCallsTest < HomeTest
  include Conversations
  include ToolRecords

  FILE = "/srv/shop/a.rb"
  HUNK = "@@ -5 +5 @@\n-a\n+b\n"
  RECORDED = "--- #{FILE}\n+++ #{FILE}\n#{HUNK}".freeze
  ASKED = RECORDED.gsub("5", "1").freeze
  CREATED = "--- /dev/null\n+++ #{FILE}\n@@ -0,0 +1 @@\n+b\n".freeze

  def test_pi
    row = ->(**message) { { type: "message", message: } }
    call = lambda do |id, name, **arguments|
      row.call(role: "assistant", content: [{ type: "toolCall", id:, name:, arguments: }])
    end
    write_lines(".pi/agent/sessions/--p--/s.jsonl",
                [{ type: "session", cwd: PROJECT },
                 call.call("a", "edit", path: "a.rb", edits: [{ oldText: "a", newText: "b" }]),
                 row.call(role: "toolResult", toolCallId: "a", content: "",
                          details: { patch: "--- a.rb\n+++ a.rb\n#{HUNK}" }),
                 call.call("b", "edit", path: "a.rb", oldText: "a", newText: "b"),
                 call.call("c", "write", path: "a.rb", content: "b"),
                 call.call("d", "read", path: "~/x")])

    assert_equal [[[FILE], RECORDED], [[FILE], ASKED], [[FILE], CREATED], [["~/x"], nil]],
                 call_fields(:pi, :files, :diff)
    assert_equal [nil, 1, 1], Sessions.changes(env:).map(&:removed)
  end

  def test_gemini
    answer = ->(id, **response) { [{ functionResponse: { id:, name: "run_shell_command", response: } }] }
    calls = [{ id: "a", name: "replace", args: { file_path: FILE, old_string: "a", new_string: "b" }, status: "success",
               result: answer.call("a", output: ""),
               resultDisplay: { fileDiff: "Index: a.rb\n===\n--- a\n+++ b\n#{HUNK}" } },
             { id: "b", name: "write_file", args: { file_path: FILE, content: "b" }, status: "cancelled",
               result: answer.call("b", error: "[Operation Cancelled] Reason: User denied execution.") },
             { id: "c", name: "run_shell_command", args: { command: "x" },
               result: answer.call("c", output: "Output: no\nExit Code: 3") }]
    write_lines(".gemini/tmp/p/chats/session-2026-03-02T09-00-00000001.jsonl",
                [{ id: "m", type: "gemini", toolCalls: calls }])

    assert_equal [[:ok, nil, RECORDED], [:denied, nil, CREATED], [:failed, 3, nil]],
                 call_fields(:gemini, :status, :exit_code, :diff)
    assert_equal 1, Sessions.changes(env:).size
  end

  def test_copilot
    event = ->(type, second, **data) { { type:, timestamp: iso(second), data: } }
    requests = [{ toolCallId: "a", name: "edit", arguments: { path: FILE, old_str: "a", new_str: "b" } },
                { toolCallId: "b", name: "str_replace_editor", arguments: { command: "view", path: FILE } },
                { toolCallId: "c", name: "create", arguments: { path: FILE, file_text: "b" } }]
    result = { content: "", detailedContent: HUNK }
    done = ->(id, second) { event.call("tool.execution_complete", second, toolCallId: id, result:) }
    write_lines(".copilot/session-state/s/events.jsonl",
                [event.call("assistant.message", 0, toolRequests: requests),
                 event.call("tool.execution_start", 1, toolCallId: "a"),
                 event.call("permission.completed", 600, toolCallId: "a"), done.call("a", 602), done.call("b", 603),
                 event.call("tool.execution_complete", 604, toolCallId: "c", success: false,
                                                            error: { message: "No", code: "denied" })])

    assert_equal [[:edit, :ok, 2.0, RECORDED], [:read, :ok, nil, nil], [:edit, :denied, nil, CREATED]],
                 call_fields(:copilot, :kind, :status, :duration, :diff)
  end

  def test_opencode
    states = { "edit" => { status: "completed", input: { filePath: FILE, oldString: "a", newString: "b" }, output: "",
                           time: { start: millis(1), end: millis(3) } },
               "bash" => { status: "error", input: {},
                           error: "The user rejected permission to use this specific tool call." },
               "apply_patch" => { status: "running", input: { patchText: PATCH } } }
    storage = ".local/share/opencode/storage"
    write_json("#{storage}/session/p/s.json", { directory: PROJECT, version: "1.1.0" })
    write_json("#{storage}/message/s/m.json", { role: "assistant", time: { created: millis(0) } })
    states.each.with_index do |(tool, state), id|
      write_json("#{storage}/part/m/#{id}.json", { type: "tool", tool:, callID: id.to_s, state: })
    end

    assert_equal [[:ok, moment(1), moment(3), ASKED], [:denied, moment(0), nil, nil],
                  [:unanswered, moment(0), nil, PATCH_AS_DIFF]],
                 call_fields(:opencode, :status, :at, :finished_at, :diff)
  end

  def test_amp
    runs = [{ status: "done", result: { diff: "```diff\n#{HUNK}```" } }, { status: "rejected-by-user" },
            { status: "in-progress" }]
    input = { path: FILE, old_str: "a", new_str: "b" }
    uses = runs.each_index.map { |id| { type: "tool_use", id:, name: "edit_file", input: } }
    results = runs.map.with_index { |run, id| { type: "tool_result", toolUseID: id, run: } }
    write_json(".local/share/amp/threads/T-1.json",
               { messages: [{ role: "assistant", content: uses }, { role: "user", content: results }] })

    assert_equal [[:ok, RECORDED], [:denied, ASKED], [:unanswered, ASKED]], call_fields(:amp, :status, :diff)
  end

  def test_grok
    update = ->(**fields) { { params: { update: { toolCallId: "a", **fields } } } }
    write_json(".grok/sessions/p/s/summary.json", { info: { cwd: PROJECT } })
    write_lines(".grok/sessions/p/s/events.jsonl", [{ tool_call_id: "a", duration_ms: 250 }])
    write_lines(".grok/sessions/p/s/updates.jsonl",
                [update.call(sessionUpdate: "tool_call", title: "search_replace", rawInput: { file_path: "a.rb" }),
                 update.call(sessionUpdate: "tool_call_update", status: "completed",
                             content: [{ type: "diff", path: "a.rb", oldText: "a", newText: "b" }])])

    assert_equal [[0.25, ASKED]], call_fields(:grok, :duration, :diff)
  end

  def test_the_cursor_editor_and_cli
    content = [{ type: "tool_use", name: "StrReplace", input: { path: FILE, old_string: "a", new_string: "b" } },
               { type: "tool_use", name: "Delete", input: { path: FILE } }]
    write_lines(".cursor/projects/p/agent-transcripts/s/s.jsonl", [{ role: "assistant", message: { content: } }])
    call = { name: "run_terminal_cmd", toolCallId: "a", rawArgs: '{"command":"rm x"}', status: "completed",
             userDecision: "rejected" }
    chat = JSON.generate(conversation: [{ type: 2, bubbleId: "b", toolFormerData: call }])
    sql("#{CURSOR_IDE}/User/globalStorage/state.vscdb",
        "CREATE TABLE cursorDiskKV AS SELECT 'composerData:c' key, '#{chat}' value")

    assert_equal [ASKED, "--- #{FILE}\n+++ /dev/null\n"], call_fields(:cursor, :diff)
    assert_equal [["rm x", :denied]], call_fields(:cursor_ide, :command, :status)
  end

  def test_the_branch_and_the_version_are_there_where_they_are_recorded
    use_samples(CURRENT)
    known = { claude: %w[main 2.1.358], codex: %w[main 0.177.3], amp: %w[main 0.0.1759654800-g0a1b2c],
              opencode: [nil, "2.2.5"], qwen: %w[feature/cart-totals 0.24.4], copilot: %w[main 1.0.102],
              grok: %w[main 1.0.6], pi: [nil, nil], gemini: [nil, nil] }

    known.each { |agent, pair| assert_includes sessions(agent).map { [_1.branch, _1.agent_version] }, pair }
  end
end
