# frozen_string_literal: true

require "test_helper"

class ClineTasksTest < HomeTest
  include Archives
  include Conversations
  include TaskFolders

  EXTENSION = "saoudrizwan.claude-dev"
  DETAILS = "<environment_details>\n<task>open tab</task>\n# Current Working Directory (/srv/a (b)) Files\n" \
            "</environment_details>"
  DIFF = "------- SEARCH\nold\n=======\nnew\nmore\n+++++++ REPLACE"

  def test_details_and_errors_of_the_sample
    use_samples("cline/2.18.0")
    log = healthy(:cline, "1798210845127")

    assert_equal ["3.82.0", %w[cline -T 1798210845127]], [log.session.agent_version, log.resume_command]
    assert_equal [["error", "mock refusal of this request"]], others(log)
    assert_equal [8826, 6190, 8145, 5596], log.messages.filter_map(&:usage).map(&:input)
  end

  def test_each_editor_is_read_and_the_larger_copy_of_a_task_wins
    roots = [editor_root(EXTENSION), editor_root(EXTENSION, "Cursor"),
             ".vscode-server/data/User/globalStorage/#{EXTENSION}"]
    roots.each_with_index { |root, id| write_task([asked("Only")], [request(1)], id: "t#{id}", root:) }
    write_task([asked("Both")], [request(10)], id: "twice", root: roots[0])
    write_task([asked("Both")], [request(10), request(100)], id: "twice", root: roots[1])
    assert_equal [%w[t0 t1 t2 twice], 113, nil], [ids(:cline), total_input, reader(:cline).resume_command]

    assert_empty archive.troubles.warnings
    assert_empty archive.copies
    empty_home
    assert_equal 113, Sessions.usage(env:, homes: vault).total.input
  end

  def test_tasks_in_a_moved_data_folder_are_archived_in_the_usual_one
    env["CLINE_DATA_DIR"] = path("moved")
    write_task([asked("Hi")], id: "a", root: "moved")

    assert_empty archive.troubles.warnings
    assert_path_exists File.join(vault, ".cline/data/tasks/a/ui_messages.json")
  end

  def test_a_home_of_another_operating_system
    ["Library/Application Support", "AppData/Roaming"].each do |folder|
      write_task([asked("There")], root: "#{folder}/Code/User/globalStorage/#{EXTENSION}")
      other = move_home(File.basename(folder))
      archive(kept = "#{other}.archive", homes: other)
      assert_equal [%w[There]] * 2, ([other, kept].map { |homes| Sessions.list(env:, homes:).map(&:title) })
    end
  end

  def test_the_project_is_in_the_listing_or_else_in_the_first_request
    write_task([asked("Hi")], id: "a")
    assert_equal "/srv/a (b)", sessions(:cline).first.project_path

    write_json("#{task_root}/state/taskHistory.json", [{ id: "a", cwdOnTaskInitialization: "/srv/listed" }])
    archive
    write("#{task_root}/state/taskHistory.json", '[{"id":')
    archive
    empty_home
    assert_equal %w[/srv/listed], Sessions.list(env:, homes: vault).map(&:project_path)
  end

  def test_what_was_typed
    write_task([turn("user", "<task>\nFix it\n</task>\n<file_content path=\"a\"><task>\nno\n</task></file_content>",
                     DETAILS),
                turn("assistant", "<read_file><path>a</path></read_file>"),
                turn("user", "[read_file for 'a'] Result:\n<feedback>\nin a file\n</feedback>"),
                turn("assistant", "<ask_followup_question><question>Which?</question></ask_followup_question>"),
                turn("user", "[ask_followup_question for 'Which?'] Result:", "<answer>\nThis one\n</answer>"),
                turn("assistant", use("t", "attempt_completion", result: "Done")),
                turn("user", outcome("t", "[attempt_completion] Result:\n<feedback>\nNot yet\n</feedback>"),
                     "[TASK RESUMPTION] Go on\n<user_message>\nAnd more\n</user_message>"),
                turn("user", "[ERROR] You did not use a tool", "# task_progress RECOMMENDED")])
    log = healthy(:cline)

    assert_equal ["Fix it", "This one", "Not yet\n\nAnd more"], prompts(log)
    assert_equal [%w[read_file ask_followup_question], 2], [calls(log).map(&:first), results(log).size]
  end

  def test_calls_written_as_markup
    text = "<thinking>Hm</thinking>\nI use <read_file> a lot.\n<write_to_file>\n<path>a.xml</path>\n" \
           "<content>\n<content>x</content>\n</content>\n</write_to_file>\n<execute_command>\n<command>ls"
    write_task([turn("assistant", text)])
    log = healthy(:cline)

    assert_equal [%w[Hm], ["I use <read_file> a lot."]], [thoughts(log), texts(log)]
    assert_equal [{ "path" => "a.xml", "content" => "<content>x</content>" }, { "command" => "ls" }],
                 log.tool_calls.map(&:input)
  end

  def test_how_calls_end
    endings = { "Command executed successfully (exit code 0).\nOutput:\nexit code 9" => [:ok, 0],
                "Command executed.\nOutput:\nCommand failed with exit code 9." => [:ok, nil],
                "Command failed with exit code 2.\nOutput:\n" => [:failed, 2],
                "The tool execution failed with the following error:\n<error>\nNo\n</error>" => [:failed, nil],
                "Command is still running in the user's terminal." => [:unanswered, nil],
                "The user denied this operation and provided the following feedback:\n<feedback>\nStop\n</feedback>" =>
                  [:denied, nil] }
    write_task(endings.keys.flat_map { |output| exchange("execute_command", "<command>ls</command>", output) })
    log = healthy(:cline)

    assert_equal [endings.values, %w[Stop]], [log.tool_calls.map { [_1.status, _1.exit_code] }, prompts(log)]
  end

  def test_only_an_edit_that_was_made_is_a_change
    write_task(["Saved", "The tool execution failed"].flat_map do |output|
      exchange("replace_in_file", "<path>/srv/a.rb</path><diff>\n#{DIFF}\n</diff>", output)
    end)

    assert_equal [["/srv/a.rb", 2, 1]], (Sessions.changes(env:).map { [_1.path, _1.added, _1.removed] })
  end

  def test_a_summary_is_a_compaction
    write_task(exchange("summarize_task", "<context>So far</context>", "This session is being continued"))

    assert_equal 1, healthy(:cline).compactions.size
  end

  def test_the_provider_decides_whether_input_holds_the_cache
    counts = { tokensIn: 100, tokensOut: 1, cacheReads: 60, cacheWrites: 0 }
    write_task([], [shown("api_req_started", counts, at: 1), shown("api_req_started", counts, at: 3),
                    shown("subagent_usage", counts, at: 4), shown("deleted_api_reqs", { tokensIn: 7 }, at: 5)], id: "a")
    switches = [[0, "anthropic"], [2, "openai"]].map do |at, id|
      { ts: millis(at), model_id: id, model_provider_id: id }
    end
    write_json("#{task_root}/tasks/a/task_metadata.json", { model_usage: switches })

    assert_equal({ "anthropic" => 100, "openai" => 87 }, input_by(:model))
    assert_equal 180, healthy(:cline).usage.cache_read
  end

  def test_an_error_stays_in_its_place_when_a_retry_succeeds
    failed = shown("error_retry", { errorMessage: '{"message":"overloaded"}' }, conversationHistoryIndex: 0)
    write_task([asked("Hi"), turn("assistant", "Hello")],
               [request(1, at: 4, conversationHistoryIndex: -1), failed, failed])

    assert_provider_error :cline, "overloaded"
    assert_equal [[:user, moment(4)], [:system, moment(0)], [:assistant, moment(4)]],
                 (reader(:cline).messages.map { [_1.role, _1.at] })
  end

  def test_the_early_name_may_be_either_list
    write_task([asked("Hi")], [request(5)], id: "a")
    %w[api_conversation_history ui_messages].each do |name|
      usual, early = [name, "claude_messages"].map { path("#{task_root}/tasks/a/#{_1}.json") }
      File.rename(usual, early)
      assert_equal [%w[Hi], 5], [prompts(healthy(:cline)), total_input]
      File.rename(early, usual)
    end
  end

  def test_without_a_history_the_screen_is_read_but_not_followed
    write_task(nil, [shown("task", "Hi"), shown("completion_result", "Hello")])
    log = healthy(:cline)
    early = log.read_from
    assert_equal [[[:user, "Hi"], [:assistant, "Hello"]], []], [dialogue(log), early.messages]

    write_task([asked("Hi")])
    later = log.read_from(early.cursor)
    assert_equal [%w[Hi], false], [later.messages.map(&:prompt), later.reset?]
  end

  def test_a_cut_list_keeps_its_whole_messages
    file = write_task([asked("One"), 7, { role: "oracle" }, asked("Lost")])
    File.write(file, File.read(file)[/.*Lo/m])
    log = reader(:cline)

    assert_equal [%w[One], %i[user unknown]], [prompts(log), log.messages.map(&:role)]
    assert_match(/partly not valid.*message 2 is not a JSON object.*oracle/m, log.warnings.join)
  end

  private

  def task_root = ".cline/data"
  def asked(text) = turn("user", "<task>\n#{text}\n</task>", DETAILS)
  def request(input, **more) = shown("api_req_started", { tokensIn: input }, **more)

  def exchange(tool, arguments, output)
    [turn("assistant", "<#{tool}>#{arguments}</#{tool}>"),
     turn("user", "[#{tool} for 'x'] Result:\n#{output}", DETAILS)]
  end
end
