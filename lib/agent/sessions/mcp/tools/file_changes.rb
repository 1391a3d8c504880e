# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      module Tools
        # @api private
        class FileChanges < Tool
          DIFF_BYTES = 3000
          NO_DIFF = "not in the call's input"

          tool "file_changes", <<~TEXT
            Find the edits that coding agents made to a file or below a folder, newest first, each with the prompt that
            led to it. Use it to learn who changed some code and why; read_session with the row's id and its index as
            `around` gives the whole call and the conversation. Changes made by shell commands are not seen.
          TEXT
          takes :path, :string, "A file or a folder, absolute or relative to the project. By default, every file."
          takes :diff, :boolean, "Add each edit as a diff, shortened if it is long", default: false
          takes_filters
          takes_pages 20

          private

          def answer
            path = given[:path] && scope.expand(given[:path])
            page.note("Edits by sessions of #{scope}, newest first. Changes made by shell commands are not seen.")
            changes = Sessions.changes(path, limit: offset + given[:limit] + 1, on_trouble: page, **filters)
            fill(changes) { |change| row(change, shields.for(change.session)) if in_scope?(change.session) }
          end

          def row(change, shield)
            call = change.call
            { id: shield.short(call.uid), index: call.index, at: stamp(call.at), status: call.status,
              path: shield.short(change.path, 600), moved_to: shield.short(change.moved_to, 600), added: change.added,
              removed: change.removed, prompt: shield.short(change.prompt),
              diff: (shield.short(diff_of(change, shield), DIFF_BYTES) || NO_DIFF if given[:diff]) }
          end

          # As in an export, the diff is made from the redacted input. One that the agent recorded has other lines of
          # the file, and any diff may part a secret from the name that gives it away.
          def diff_of(change, shield)
            edits = redacted_call(change.call, shield)&.changes([]) || []
            return edits.first.diff if edits.one? && change.call.files.size == [change.path, *change.moved_to].size

            edits.find { |edit| edit.path == shield.hide(change.path) }&.diff
          end

          def redacted_call(call, shield)
            input = call.input
            input = JSON.generate(input, max_nesting: false, allow_nan: true) unless input.is_a?(String)
            part = Part.new(type: :tool_use, name: call.name, call_id: "edit", text: shield.hide(input, :tool_use))
            messages = [Message.new(role: :assistant, at: nil, parts: [part], raw: {})]
            recording = { **Bridge::NOTHING, messages:, based_on: Bridge.based_on(Sessions.read(call.session)) }
            calls = Native::SessionCalls.new([call.session, recording], false, false)
            while (found = calls.step&.first)
              return ToolCall.new(call.session, found.first) if found.any?
            end
          ensure
            calls&.close
          end
        end
      end
    end
  end
end
