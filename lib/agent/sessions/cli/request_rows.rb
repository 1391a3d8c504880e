# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # The rows of <tt>usage --requests</tt>.
      # @api private
      class RequestRows
        COLUMNS = %w[agent session_id uid parent_id project_path at branch model tier input output cache_read
                     cache_creation reasoning cost web_searches estimated_cost unpriced_tokens].freeze
        ROWS_AT_ONCE = 512

        def initialize(csv:)
          @csv = csv
          @sessions = Hash.new { |known, session| known[session] = Request.session_fields(session) }.compare_by_identity
        end

        def each_piece(requests)
          yield Csv.line(COLUMNS) if @csv
          requests.each_slice(ROWS_AT_ONCE).each { |some| yield some.map { |request| line(request) }.join("\n") }
        end

        private

        def line(request)
          row = @sessions[request.session].merge(request.own_fields)
          @csv ? Csv.line(row.fetch_values(*COLUMNS)) : Text.json_line(row)
        end
      end
    end
  end
end
