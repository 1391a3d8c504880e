# frozen_string_literal: true

module Agent
  module Sessions
    Part = Data.define(:type, :text, :name, :call_id)

    # One piece of a message. A tool's call and its result share a +call_id+.
    #
    # Who wrote a text, and whether a tool failed, are marks beside the members: +==+ and +to_h+ leave them out.
    class Part
      include JsonShape

      # The values of +type+.
      TYPES = %i[text thinking tool_use tool_result image unknown].freeze

      # @param error [Boolean] mark a tool result as failed
      def initialize(type:, text: nil, name: nil, call_id: nil, error: false)
        raise ArgumentError, "part type #{type.inspect} must be one of #{TYPES.join(", ")}" unless TYPES.include?(type)

        @error = true if error
        super(type:, text:, name:, call_id:)
      end

      # @return [Boolean] whether the store marks this tool result as failed
      def error? = @error == true

      # @return [Boolean] whether the agent added this text, rather than a person or a model writing it
      def injected? = @origin == :injected

      # @return [Boolean] whether this text is the task that a parent gave to a subagent
      def delegated? = @origin == :delegated

      # In a user message, the text without what the agent wrapped it in.
      # @return [String, nil] +nil+ for a part that is injected or is not text
      def unwrapped
        @typed || text if type == :text && !injected?
      end

      # Keeps the marks, except that new text is never shadowed by what was typed in the old.
      # @return [Part]
      def with(**changes)
        return self if changes.empty?

        kept = changes.fetch(:text, text) == text ? marks : marks.except(:@typed)
        self.class.allocate.tap { |part| part.marshal_load([to_h.merge(changes), kept]) }
      end

      # @api private
      def marshal_dump = [to_h, marks]

      # @api private
      def marshal_load(dumped)
        members, marks = dumped
        marks.each { |name, value| instance_variable_set(name, value) }
        initialize(**members)
      end

      private

      def json_fields = { **to_h, error: error?, injected: injected? }

      def marks = instance_variables.to_h { |name| [name, instance_variable_get(name)] }
    end
  end
end
