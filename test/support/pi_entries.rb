# frozen_string_literal: true

# Entries in the shapes that pi's descendants write. A test that includes this includes Conversations too.
module PiEntries
  def header(id, **more) = { type: "session", id:, timestamp: Records::TIME, cwd: Records::PROJECT, **more }
  def entry(id, type, at: 1, **more) = { type:, id:, parentId: nil, timestamp: iso(at), **more }
  def spend(id, input, at: 1) = spoken(id, "assistant", "Done #{id}", at:, usage: { input: })

  def spoken(id, role, content, at: 1, **more)
    entry(id, "message", at:, message: { role:, content:, **more }.compact)
  end

  def called(call, name, **arguments) = spoken(call, "assistant", [{ type: "toolCall", id: call, name:, arguments: }])

  def answered(id, name, **more) = spoken("#{id}r", "toolResult", "", toolCallId: id, toolName: name, **more)

  def jsonl(entries) = entries.map { |entry| "#{JSON.generate(entry)}\n" }.join
end
