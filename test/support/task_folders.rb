# frozen_string_literal: true

# The task folders of Cline and Roo Code.
module TaskFolders
  def editor_root(extension, editor = "Code")
    "#{Homes::MACOS ? "Library/Application Support" : ".config"}/#{editor}/User/globalStorage/#{extension}"
  end

  # A String stands for a block of text.
  def turn(role, *blocks, **more)
    { role:, content: blocks.map { |block| block.is_a?(String) ? { type: "text", text: block } : block }, **more }
  end

  def shown(kind, text, at: 0, **more)
    { ts: millis(at), type: "say", say: kind, text: text.is_a?(String) ? text : JSON.generate(text), **more }
  end

  def write_task(history, screen = [], id: "1772442000000", root: task_root)
    write_json("#{root}/tasks/#{id}/ui_messages.json", screen)
    write_json("#{root}/tasks/#{id}/api_conversation_history.json", history) if history
  end

  def use(id, name, **input) = { type: "tool_use", id:, name:, input: }
  def outcome(id, content, **more) = { type: "tool_result", tool_use_id: id, content:, **more }
end
