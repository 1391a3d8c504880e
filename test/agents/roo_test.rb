# frozen_string_literal: true

require "test_helper"

class RooTest < HomeTest
  include Archives
  include Conversations
  include FakeSecrets
  include TaskFolders

  def test_the_folders_of_the_editor_the_cli_and_the_setting
    { "a" => task_root, "b" => ".vscode-mock/global-storage", "c" => "chosen" }
      .each { |id, root| write_task([asked("Hi")], id:, root:) }
    token = fake_token
    write_json("#{task_root}/settings/mcp_settings.json", { token: })
    write("#{File.dirname(task_root, 2)}/settings.json",
          "// Mine\n#{JSON.generate("roo-cline.customStoragePath" => path("chosen"), token:)}")
    assert_equal [%w[a b c], [], nil], [ids(:roo), ids(:cline), reader(:roo).resume_command]
    assert_empty Sessions.secrets(env:).to_a + archive.troubles.warnings

    empty_home
    assert_equal %w[a b c], Sessions.list(env:, homes: vault).map(&:id).sort
    refute_includes bytes_in(vault), token
  end

  def test_whether_input_holds_the_cache_depends_on_the_date_and_the_protocol
    inputs = [[2025, "anthropic", 100], [2025, "openai", 100], [2026, "anthropic", 100], [2026, "anthropic", 5]]
             .map do |year, protocol, input|
      counts = { apiProtocol: protocol, tokensIn: input, cacheReads: 60, cacheWrites: 10 }
      write_task([], [shown("api_req_started", counts, ts: Time.utc(year, 6).to_i * 1000)])
      total_input
    end

    assert_equal [100, 30, 30, 5], inputs
  end

  def test_a_summary_has_a_cost_and_no_tokens
    sizes = { cost: 0.5, prevContextTokens: 9000, newContextTokens: 800, summary: "So far" }
    write_task([asked("Hi"), { role: "assistant", content: "So far", isSummary: true }],
               [shown("condense_context", "", contextCondense: sizes)])
    log = healthy(:roo)

    assert_equal [1, [:system, "So far"], Sessions::Usage.new(cost: 0.5)],
                 [log.compactions.size, dialogue(log).last, log.usage]
  end

  def test_only_a_subtasks_first_prompt_is_delegated
    write_task([asked("Plan")], id: "a")
    write_task([asked("Count"), asked("Faster")], id: "b")
    write_json("#{task_root}/tasks/_index.json", { entries: [{ id: "b", parentTaskId: "a", workspace: "/srv/b" }] })
    child, = healthy(:roo, "a").subagents

    assert_equal ["b", "a", "/srv/b", %w[Faster]],
                 [child.session.id, child.parent_id, child.session.project_path, prompts(child)]
  end

  def test_calls_with_several_files_and_notes_in_json
    diff = "<<<<<<< SEARCH\n:start_line:2\n-------\nold\n=======\nnew\n>>>>>>> REPLACE"
    files = %w[a b].map { |name| "<file><path>#{name}</path><diff><content>\n#{diff}\n</content></diff></file>" }.join
    write_task([asked("Hi"), turn("assistant", "<apply_diff><args>#{files}</args></apply_diff>"),
                turn("user", "[apply_diff for 2 files] Result:", "Applied"),
                turn("assistant", use("c", "execute_command", command: "rm a")),
                turn("user", outcome("c", '{"status":"denied","feedback":"Keep it"}'))])
    log = healthy(:roo)

    assert_equal [%i[ok denied], ["Hi", "Keep it"]], [log.tool_calls.map(&:status), prompts(log)]
    assert_equal [["/srv/a", 1, 1], ["/srv/b", 1, 1]],
                 Sessions.changes(env:).map { [_1.path, _1.added, _1.removed] }.sort
  end

  def test_a_loose_history_is_told_from_clines
    assert_equal :roo, Sessions.find(write_json("sent.json", [asked("Hi")]), env:).agent
  end

  def test_the_setting_is_found_after_a_trailing_comma
    write_task([asked("Hi")], id: "a")
    write_task([asked("Hi")], id: "b", root: "chosen")
    write("#{File.dirname(task_root, 2)}/settings.json", <<~JSONC)
      { "[python]": { "editor.rulers": [80, /* wide */ 120,], "note": "a,} // b", },
        "roo-cline.customStoragePath": #{JSON.generate(path("chosen"))} }
    JSONC
    assert_equal %w[a b], ids(:roo)
  end

  def test_an_approval_with_feedback_is_not_the_calls_result
    heading = "[execute_command for 'make'] Result:"
    approval = "The user approved this operation and provided the following context:\n<feedback>\nQuietly\n</feedback>"
    write_task([asked("Build"), turn("assistant", "<execute_command><command>make</command></execute_command>"),
                turn("user", heading, approval, heading, "Command executed in terminal. Exit code: 2\nOutput:\nno")])
    log = healthy(:roo)

    assert_equal [%w[Build Quietly], [[:failed, 2]]], [prompts(log), log.tool_calls.map { [_1.status, _1.exit_code] }]
  end

  def test_a_call_that_a_summary_repeats_is_one_call
    call = use("c1", "read_file", path: "a.rb")
    write_task([asked("Read"), turn("assistant", call), turn("assistant", "So far", call, isSummary: true),
                turn("user", outcome("c1", "text"))])
    assert_equal %i[ok], healthy(:roo).tool_calls.map(&:status)
  end

  private

  def task_root = editor_root("rooveterinaryinc.roo-cline")

  def asked(text)
    turn("user", "<task>\n#{text}\n</task>",
         "<environment_details>\n# Current Workspace Directory (/srv) Files\n</environment_details>")
  end
end
