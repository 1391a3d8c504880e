# frozen_string_literal: true

module Agent
  module Sessions
    Change = Data.define(:call, :path, :moved_to, :added, :removed, :diff)

    # What one {ToolCall} did to one file. +added+ and +removed+ count lines. They and +diff+ are +nil+ where the log
    # does not tell, as +removed+ is for a whole file that may have been written over another.
    class Change
      include JsonShape

      # @return [Session]
      def session = call.session

      # @return [Time, nil]
      def at = call.at

      # @return [String, nil] the prompt that led to it
      def prompt = call.prompt

      private

      def json_fields
        { uid: call.uid, agent: session.agent, project_path: session.project_path, index: call.index, at:,
          name: call.name, status: call.status, **to_h.except(:call), prompt: }
      end
    end
  end
end
