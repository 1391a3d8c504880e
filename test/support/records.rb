# frozen_string_literal: true

# Records in the shapes that Claude Code and Codex write.
module Records
  PROJECT = "/srv/shop"
  TIME = "2026-03-02T09:00:00.000Z"

  def write_claude(records, id: "s1") = write_lines(".claude/projects/-srv-shop/#{id}.jsonl", records)

  def claude_user(content, **more)
    { type: "user", cwd: PROJECT, timestamp: TIME, message: { role: "user", content: }, **more }
  end

  def claude_reply(content, id: "msg_1", usage: nil, model: "claude-test", **more)
    content = [{ type: "text", text: content }] if content.is_a?(String)
    { type: "assistant", cwd: PROJECT, timestamp: TIME, message: { id:, model:, content:, usage: }.compact, **more }
  end

  def thread_id(number) = format("%08x-0000-4000-8000-000000000000", number)

  def write_codex(records, number: 1, **header)
    meta = codex_line("session_meta", id: thread_id(number), cwd: PROJECT, **header)
    write_lines(".codex/sessions/2026/03/02/rollout-2026-03-02T09-00-00-#{thread_id(number)}.jsonl", [meta, *records])
  end

  def codex_line(kind, at: TIME, **payload) = { timestamp: at, type: kind, payload: }

  def codex_message(role, text, **more)
    codex_line("response_item", type: "message", role:, content: [{ type: "input_text", text: }], **more)
  end
end
