# frozen_string_literal: true

module Agent
  module Sessions
    module Readers
      # Reads one session. Nothing is cached: each call reads the storage as it is then.
      # Damage never raises; it is reported by {Warnings#warnings}.
      #
      # A subclass for a JSONL log overrides the private +message_for(record, line_number)+, and may override
      # +compaction_for+, +round_trip_id_for+, +node_id_for+, +parent_id_for+, +record_path+ and +each_record+.
      class Base
        include Warnings
        include Following
        include RoundTrips
        include ToolCalls
        include Turns

        # The longest line that is read.
        MAX_RECORD_BYTES = Native::MAX_RECORD_BYTES

        # @return [Session]
        attr_reader :session

        # @param session [Session]
        # @param include_events [Boolean] also give bookkeeping records, as +:system+ messages
        def initialize(session, include_events: false)
          @session = session
          @include_events = include_events
          start_warnings
        end

        # @return [Symbol] that of the session
        def fidelity = session.fidelity

        # @return [Boolean] whether the local copy may be only part of the conversation
        def partial? = false

        # @return [Boolean] whether {#tree} is available
        def branching? = false

        # Yields messages in order while reading, in bounded memory.
        # @param tools [Boolean] +false+ leaves out tool calls, their results, and the messages that have nothing else
        # @yieldparam message [Message]
        # @return [Enumerator, nil]
        def each_message(tools: true)
          return messages_to_come(tools) unless block_given?

          each_record do |record, number|
            message = message_for(record, number)
            message = without_tools(message) if message && !tools
            yield message if message
          end
          nil
        end

        # @return [Array<Message>]
        def messages = each_message.to_a

        # @return [Array<Compaction>]
        def compactions
          [].tap { |found| each_record { |record, _number| found << compaction_for(record) } }.compact
        end

        # What this session itself spent: each request once, without copied history and without subagents.
        # @return [Usage, nil]
        def usage = nil

        # @return [Array<String>] the models that answered, in order of first use
        def models = each_message.filter_map(&:model).uniq

        # @return [Array<Base>] a reader for each subagent that this session started
        def subagents = []

        # @return [String, nil] what {Session#title} gives: by default, the first prompt
        def title = each_message.lazy.filter_map(&:prompt).first&.strip

        # @return [String, nil] what {Session#parent_id} gives
        def parent_id = nil

        # @return [String, nil] what {Session#branch} gives
        def branch = nil

        # @return [String, nil] what {Session#agent_version} gives
        def agent_version = nil

        # @return [Array<String>, nil] the words of the agent's command that continues the session
        def resume_command = nil

        # The times of the earliest and the latest message; none if no message has one.
        # @api private
        def time_span = each_message.filter_map(&:at).minmax.compact

        # @return [Array<Node>] the roots
        # @raise [UnsupportedFormat] unless {#branching?}
        def tree
          return build_tree if branching?

          raise UnsupportedFormat, "#{session.agent} does not record parent links; its messages are a flat list"
        end

        private

        attr_reader :include_events

        def message_for(_record, _line_number) = nil
        def compaction_for(_record) = nil
        def node_id_for(_record) = nil
        def parent_id_for(_record) = nil
        def record_path = session.path

        # A subclass's +each_message+ may take no keyword.
        def messages_to_come(tools) = tools ? enum_for(:each_message) : enum_for(:each_message, tools:)

        def without_tools(message)
          parts = message.parts.reject { |part| %i[tool_use tool_result].include?(part.type) }
          message.with(parts:) unless message.role == :tool || (parts.empty? && message.parts.any?)
        end

        def each_record
          withdrawing_unfinished do
            consume(Native::Cursor.records(record_path)) { |_, record, line| yield record, line }
          end
        end

        def build_tree
          tree = Tree.new
          withdrawing_unfinished { each_link { |id, parent_id, message| tree.add(id, parent_id, message) } }
          tree.roots { |id| warn_about("the parent links of #{id} form a cycle; made it a root") }
        end

        def each_link
          each_record do |record, number|
            id = node_id_for(record)
            yield id, parent_id_for(record), message_for(record, number) if id
          end
        end

        # This and the three below are for other gems' readers, which had them in version 0.4.
        def parse(chunk, line_number)
          problems, records = Native.parse_line(chunk, line_number).partition { |found| found.is_a?(Diagnostic) }
          problems.each { |problem| note(problem) }
          records.first
        end

        def time_from(value)
          Time.iso8601(value) if value.is_a?(String)
        rescue ArgumentError
          nil
        end

        def count_from(value) = (value if value.is_a?(Integer))
        def cost_from(value) = (value if value.is_a?(Integer) || value.is_a?(Float))
      end
    end
  end
end
