# frozen_string_literal: true

# Tool calls in the shapes that Claude Code and Codex write.
module ToolRecords
  PATCH = <<~TEXT
    *** Begin Patch
    *** Update File: app/cart.rb
    @@ def total
    -  lines.sum
    +  lines.sum.round(2)
     end
    *** End Patch
  TEXT
  PATCH_AS_DIFF = "--- /srv/shop/app/cart.rb\n+++ /srv/shop/app/cart.rb\n@@ -1,2 +1,2 @@\n" \
                  "-  lines.sum\n+  lines.sum.round(2)\n end\n"

  def claude_call(id, name, input, **more)
    claude_reply([{ type: "tool_use", id:, name:, input: }], id: "msg_#{id}", **more)
  end

  def claude_result(id, content, failed: false, **more)
    claude_user([{ type: "tool_result", tool_use_id: id, content:, is_error: failed }], **more)
  end

  def claude_bash(id, command, output = "", failed: false, **more)
    [claude_call(id, "Bash", { command: }, **more), claude_result(id, output, failed:, **more)]
  end

  def claude_edit(id, file_path, old_string, new_string, failed: false, **more)
    [claude_call(id, "Edit", { file_path:, old_string:, new_string: }, **more), claude_result(id, "", failed:, **more)]
  end

  # A String is the input of a custom tool.
  def codex_call(call_id, name, input, **more)
    return codex_line("response_item", type: "custom_tool_call", call_id:, name:, input:, **more) if input.is_a?(String)

    codex_line("response_item", type: "function_call", call_id:, name:, arguments: JSON.generate(input), **more)
  end

  def codex_output(call_id, output, **more)
    codex_line("response_item", type: "function_call_output", call_id:, output:, **more)
  end

  def codex_item(**item) = codex_line("event_msg", type: "item_completed", item:)

  # Some fields of each call of an agent's one session. The counts must tell the same, though they read less.
  def call_fields(agent, *fields)
    log = reader(agent)
    calls = log.tool_calls
    assert_empty log.warnings
    assert_counts_agree(agent, calls)
    calls.map { |call| fields.one? ? call.public_send(fields.first) : fields.map { |field| call.public_send(field) } }
  end

  def assert_counts_agree(agent, calls)
    total = Agent::Sessions.tools(agent:, env:).total
    statuses = %i[failed denied unanswered].map { |status| calls.count { |call| call.status == status } }
    assert_equal [calls.size, *statuses, calls.count(&:duration)], total.to_h.values_at(*total.members[1..5])
    assert_equal calls.flat_map(&:files).tally,
                 Agent::Sessions.tools(by: :file, agent:, env:).to_h { [_1.group, _1.calls] }
  end
end
