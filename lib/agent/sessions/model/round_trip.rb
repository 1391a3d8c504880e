# frozen_string_literal: true

module Agent
  module Sessions
    RoundTrip = Data.define(:index, :messages, :usage, :recorded)

    # The messages of one response. +recorded+ is whether the log itself says that they belong together.
    class RoundTrip
      # @return [Array<Part>]
      def parts = messages.flat_map(&:parts)

      # @return [Array<Part>] the tool calls
      def calls = parts.select { |part| part.type == :tool_use }

      # @return [Array<Symbol>] in order of first appearance
      def roles = messages.map(&:role).uniq

      # @return [Time, nil]
      def at = messages.find(&:at)&.at

      # @return [String, nil]
      def model = messages.find(&:model)&.model
    end
  end
end
