# frozen_string_literal: true

require "test_helper"

class PiTest < HomeTest
  include Conversations

  def test_a_conversation
    content = [{ type: "thinking", thinking: "Look" }, { type: "toolCall", id: "c1", name: "ls", arguments: {} }]
    write_session([said("0", "system", "", sections: {}), said("1", "user", "Hello"), said("2", "assistant", content),
                   said("3", "toolResult", [{ type: "text", text: "denied" }], toolCallId: "c1", isError: true),
                   *%w[model_change thinking_level_change custom label context_edit].map { |type| entry(type, type) }])
    log = healthy(:pi)

    assert_equal [%i[user assistant tool], %w[Hello]], [log.messages.map(&:role), prompts(log)]
    assert_equal [%w[Look], [%w[ls c1 {}]], [["c1", "denied", true]]], [thoughts(log), calls(log), results(log)]
    assert_equal ["s1", PROJECT, moment(0)], [log.session.id, log.session.project_path, log.session.started_at]
  end

  def test_commands_and_extension_text_are_kept_but_are_no_prompts
    write_session([said("1", "bashExecution", nil, command: "ls", output: "a.rb"), said("2", "hookMessage", "Hook"),
                   entry("3", "custom_message", content: "Extension"), entry("4", "branch_summary", summary: "Left")])
    log = healthy(:pi)

    assert_equal [["$ ls\na.rb", "Hook", "Extension", "Left"], []], [texts(log), prompts(log)]
  end

  def test_a_prompt_is_given_without_the_skill_or_file_that_it_named
    typed = ["<skill name=\"review\" location=\"/a\">\nSteps\n</skill>\n\ncart.rb",
             "<file name=\"/a\">\nBody\n</file>\nFix it",
             "Parse <file>a</file>"]
    write_session(typed.map { |text| said(text, "user", text) })

    assert_equal ["/skill:review cart.rb", "Fix it", "Parse <file>a</file>"], prompts(healthy(:pi))
  end

  def test_buckets_are_disjoint
    usage = { input: 100, output: 30, cacheRead: 60, cacheWrite: 10, cacheWrite1h: 4, reasoning: 12,
              cost: { total: 0.5 } }
    write_session([said("1", "assistant", [], usage:)])
    spent = healthy(:pi).usage

    assert_equal [[100, 18, 60, 10, 12], 0.5], [buckets(spent), spent.cost]
  end

  def test_spending_outside_replies_counts
    write_session([entry("1", "compaction", summary: "All", usage: { input: 1 }),
                   entry("2", "branch_summary", usage: { input: 20 }),
                   entry("3", "usage", usage: { input: 300 }), said("4", "toolResult", [], usage: { input: 4000 })])
    log = healthy(:pi)

    assert_equal [4321, 1], [log.usage.input, log.compactions.size]
  end

  def test_entries_with_ids_form_a_tree
    write_session([said("1", "user", "Start"), said("2", "user", "Undone").merge(parentId: "1"),
                   entry("3", "label", parentId: "1"), said("4", "user", "Instead").merge(parentId: "3")])

    assert_equal(%w[Undone Instead], healthy(:pi).tree.first.children.map { |node| node.message.text })
  end

  def test_version_1_has_no_tree_and_its_lookalikes_both_count
    %w[a b].each { |id| write_session([spend(nil, 100)], id:) }

    refute_predicate healthy(:pi), :branching?
    assert_equal 200, total_input
  end

  def test_a_fork_does_not_spend_what_is_older_than_its_header
    parent = write_session([spend("1", 100)])
    %w[a b].each do |id|
      write_session([spend("1", 100), spend(id, 20).merge(timestamp: iso(70))], id:, timestamp: iso(60),
                                                                                parentSession: parent)
    end
    assert_equal [20, nil, 140], [healthy(:pi, "a").usage.input, reader(:pi, "a").parent_id, total_input]

    File.delete(parent)
    assert_equal 140, total_input
  end

  def test_a_copy_counts_once_after_an_upgrade_gave_the_parent_ids
    parent = write_session([spend("1", 100)])
    write_session([spend(nil, 100)], id: "fork", timestamp: iso(60), branchedFrom: parent)

    assert_equal 100, total_input
  end

  def test_the_last_name_is_the_title
    file = write_session([said("1", "user", "Hello"), *%w[Old New].map { |name| entry(name, "session_info", name:) }])

    assert_equal ["New", ["pi", "--session", file]], [sessions(:pi).first.title, reader(:pi).resume_command]
  end

  def test_every_place_that_sessions_can_be_in
    { "agent/sessions/--p--" => "usual", "agent" => "stray", "setting" => "setting",
      "flat" => "flat" }.each do |folder, id|
      write("#{folder}/2026-03-02T09-00-00-000Z_#{id}.jsonl", "")
    end
    write_json("agent/settings.json", { sessionDir: path("setting") })
    env["PI_CODING_AGENT_DIR"] = path("agent")
    assert_equal %w[setting stray usual], ids(:pi)

    env["PI_CODING_AGENT_SESSION_DIR"] = path("flat")
    assert_equal %w[flat stray], ids(:pi)
  end

  def test_a_routed_request_is_counted_under_the_model_that_answered
    write_session([said("1", "assistant", "Done", model: "auto", responseModel: "real", usage: { input: 5 })])

    assert_equal({ "real" => 5 }, input_by(:model))
  end

  def test_a_providers_error
    write_session([said("1", "user", "Hello"), said("2", "assistant", [], errorMessage: "out of quota"),
                   said("3", "assistant", [], stopReason: "aborted", errorMessage: "Stopped")])

    assert_provider_error :pi, "out of quota"
  end

  def test_a_command_that_exits_with_an_error_has_failed
    write_session([said("1", "toolResult", "broke\n\nCommand exited with code 2", toolName: "bash"),
                   said("2", "toolResult", "Command exited with code 2", toolName: "read")])

    assert_equal [true, false], error_marks(healthy(:pi))
  end

  def test_nested_runs_are_subagents_and_outlive_their_parent
    parent = write_session([spend("1", 1)])
    run = [{ type: "session", id: "r0" }, said("2", "user", "Task"), spend("3", 20)]
    write_lines("#{parent.delete_prefix(home).delete_suffix(".jsonl")}/9f/run-0/session.jsonl", run)
    child = healthy(:pi).subagents.first

    assert_equal ["r0", "s1", [], 21], [child.session.id, child.session.parent_id, prompts(child), total_input]
    File.delete(parent)
    assert_equal 20, total_input
  end

  private

  def entry(id, type, **more) = { type:, id:, timestamp: iso(1), **more }.compact
  def said(id, role, content, **more) = entry(id, "message", message: { role:, content:, **more }.compact)
  def spend(id, input) = said(id, "assistant", "Done", usage: { input: })

  def write_session(entries, id: "s1", **header)
    write_lines(".pi/agent/sessions/--srv-shop--/2026-03-02T09-00-00-000Z_#{id}.jsonl",
                [{ type: "session", id:, timestamp: TIME, cwd: PROJECT, **header }, *entries])
  end
end
