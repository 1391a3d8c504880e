# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      # A tool declares its arguments once, and an instance answers one call.
      # @api private
      class Tool
        HINTS = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false }.freeze
        TIMES = "12h, 30d or 2w ago, a date such as 2026-03-01, today, yesterday or a weekday"
        BAD_CURSOR = "cursor must be what the previous page gave."

        class << self
          attr_reader :word

          def parameters = @parameters ||= Parameters.new

          def definition
            { name: word, description: @description, inputSchema: parameters.schema, annotations: HINTS }
          end

          private

          def tool(word, description)
            @word = word
            @description = description.split.join(" ")
          end

          def takes(...) = parameters.add(...)

          def takes_filters
            takes :agent, :string, "Only this agent's sessions", enum: Sessions.agents.map(&:to_s)
            takes :since, :string, "Only from this time on: #{TIMES}"
            takes :until, :string, "Only up to this time, in the same forms. A date is included."
          end

          def takes_pages(default)
            takes :limit, :integer, "The most rows on a page", minimum: 1, maximum: 100, default: default
            takes_cursor
          end

          def takes_cursor
            takes(:cursor, :string, "For the next page: the cursor that the previous answer ended with")
          end
        end

        def initialize(scope)
          @scope = scope
          @page = Page.new
          @shields = Shields.new(scope)
        end

        # The result of +tools/call+. An exception's message may hold log text that was cut, so only its class is told.
        def call(arguments)
          @given = self.class.parameters.read(arguments)
          @workspace = scope.workspace
          answer
          result(page.to_s, false)
        rescue Refusal => e
          result([e.message, *page.incomplete].join("\n"), true)
        rescue StandardError, ScriptError, SystemStackError, NoMemoryError, SystemExit => e
          result("The logs could not be read (#{e.class}). The agent-sessions command can tell why.", true)
        end

        private

        attr_reader :scope, :page, :shields, :given

        def result(text, failed) = { content: [{ type: "text", text: }], isError: failed }

        # A query takes a subagent with its parent, though it may have run in another project.
        def in_scope?(session) = covers?(session.project_path)

        def covers?(project) = project.nil? || @workspace.nil? || @workspace.cover?(project)

        def filters = { agent: given[:agent]&.to_sym, since: time(:since), until: time(:until), **scope.filters }

        def time(name)
          given[name].tap { |value| Period.new(value, nil) }
        rescue ArgumentError
          raise Refusal, "#{name} must be #{TIMES}."
        end

        def offset
          cursor = given[:cursor] || "0"
          cursor.match?(/\A\d{1,9}\z/) ? cursor.to_i : raise(Refusal, BAD_CURSOR)
        end

        def fill(items, &) = page.fill(items, offset, given[:limit], &)

        def stamp(time) = time&.getlocal&.iso8601
      end
    end
  end
end
