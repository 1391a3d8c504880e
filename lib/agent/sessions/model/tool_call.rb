# frozen_string_literal: true

module Agent
  module Sessions
    # One call of a tool with its result, in the same shape for every agent. Its texts are built on first use.
    class ToolCall
      include JsonShape

      # The values of {#kind}.
      KINDS = %i[shell read edit search web subagent other].freeze
      # The values of {#status}.
      STATUSES = %i[ok failed denied unanswered].freeze

      FIELDS = %i[index id name kind status exit_code command files at finished_at duration input output diff].freeze
      private_constant :FIELDS

      # @return [Session] which may be a subagent
      attr_reader :session

      # @api private
      def initialize(session, native)
        @session = session
        @native = native
      end

      # @return [String] that of the session
      def uid = session.uid

      # @return [Integer] the place of its message in {Readers::Base#messages}
      def index = @native.index

      # @return [String, nil]
      def id = @native.id

      # @return [String, nil] the agent's own, with its MCP server or namespace
      def name = @native.name

      # @return [Symbol] one of {KINDS}
      def kind = @native.kind

      # @return [Symbol] one of {STATUSES}; +:denied+ is a refusal by the person, and no failure of the tool
      def status = @native.status

      # @return [Integer, nil] where the log has one
      def exit_code = @native.exit_code

      # @return [Hash, String] a Hash where the input is a JSON object
      def input = frozen? ? @native.input : @input ||= @native.input

      # @return [String, nil] the result's text; +nil+ if there is no result
      def output = frozen? ? @native.output : @output ||= @native.output

      # @return [Array<String>] the last lines that the tool printed, without blank ones or the JSON around them
      def last_lines(count = 5) = @native.last_lines(count)

      # @return [String, nil] the command line, without a wrapper such as <tt>bash -lc</tt>
      def command = @native.command

      # @return [Array<String>] the absolute paths that it read or changed, or asked to
      def files = @native.files

      # @return [String, nil] for an edit, a unified diff
      def diff = @native.diff

      # @return [String, nil] the last thing that was asked before it: a prompt, or a subagent's task
      def prompt = @native.prompt

      # @return [Time, nil]
      def at = @native.at

      # @return [Time, nil] when the result was recorded, which may be after a long wait for permission
      def finished_at = @native.finished_at

      # @return [Float, nil] in seconds, only where the log times the tool itself
      def duration = @native.duration

      # @return [Hash{Symbol => Object}]
      def to_h = { session:, **FIELDS.to_h { |field| [field, public_send(field)] } }

      # @return [Hash{Symbol => Object}] for pattern matching
      def deconstruct_keys(keys) = keys ? (keys & [:session, *FIELDS]).to_h { |key| [key, public_send(key)] } : to_h

      # @return [Boolean] whether +other+ is the same call of the same session, with the same result
      def ==(other) = other.is_a?(ToolCall) && identity == other.identity
      alias eql? ==

      # @return [Integer]
      def hash = identity.hash

      # @return [String] builds none of its texts
      def inspect = "#<#{self.class} #{uid.inspect} index: #{index}, name: #{name.inspect}, status: #{status.inspect}>"

      # Its command, its files or its topic.
      # @api private
      def gist = @native.gist

      # Whether its edits were made, for all that the log tells.
      # @api private
      def applied? = @native.applied? || status == :unanswered

      # Its edits of the files within +roots+, or with none of all files.
      # @api private
      def changes(roots) = @native.edits(roots).map { |edit| Change.new(self, *edit) }

      protected

      def identity = [uid, index, id, name, status, input, output]

      private

      def json_fields
        { uid:, agent: session.agent, project_path: session.project_path, **deconstruct_keys(FIELDS - %i[input diff]),
          last_lines: }
      end
    end
  end
end
