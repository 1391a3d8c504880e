# frozen_string_literal: true

module Agent
  module Sessions
    # For callers that bring the sqlite3 gem. This gem reads databases with its own SQLite, and never calls these.
    module Sqlite
      BUSY_TIMEOUT_MS = 5000
      private_constant :BUSY_TIMEOUT_MS

      module_function

      # @return [SQLite3::Database] open for reading, which the caller closes
      def open_readonly(path)
        flags = SQLite3::Constants::Open::READONLY | SQLite3::Constants::Open::URI
        SQLite3::Database.new("file:#{escape_uri_path(path)}?mode=ro", flags:).tap do |database|
          database.busy_timeout = BUSY_TIMEOUT_MS
        end
      end

      # @return [String] +path+ with the characters that end or escape a URI's path escaped
      def escape_uri_path(path) = path.to_s.gsub(/[%#?]/, "%" => "%25", "#" => "%23", "?" => "%3F")
    end
  end
end
