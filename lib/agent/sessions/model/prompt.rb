# frozen_string_literal: true

module Agent
  module Sessions
    Prompt = Data.define(:session, :index, :at, :text)

    # All that the person typed in one message. +index+ is its place in {Readers::Base#messages}.
    class Prompt
      include JsonShape

      # @return [String] that of the session
      def uid = session.uid

      # @return [String, nil] that of the session
      def project_path = session.project_path

      # @return [String] the text
      def to_s = text

      private

      def json_fields = { uid:, index:, at:, project_path:, text: }
    end
  end
end
