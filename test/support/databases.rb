# frozen_string_literal: true

require "fileutils"
require "open3"

# Builds SQLite databases through Python, so that the tests need no sqlite3 gem.
module Databases
  RUN_SCRIPT = <<~PYTHON
    import sqlite3, sys
    database = sqlite3.connect(sys.argv[1])
    database.execute("PRAGMA synchronous = OFF")
    database.executescript(sys.stdin.buffer.read().decode("utf-8"))
    database.commit()
    database.close()
  PYTHON

  # Runs +script+ on the database at +path+, which is created if need be. A relative path is in the test's home.
  def sql(path, script)
    file = File.absolute_path?(path) ? path : File.join(home, path)
    FileUtils.mkdir_p(File.dirname(file))
    output, status = Open3.capture2e("python3", "-c", RUN_SCRIPT, file, stdin_data: script)
    status.success? ? file : raise("the SQL script failed: #{output}")
  end

  # An INSERT statement. A Hash or an Array is stored as JSON, and a binary String as a blob.
  def insert(table, **row)
    "INSERT INTO #{table} (#{row.keys.join(", ")}) VALUES (#{row.values.map { |value| literal(value) }.join(", ")});\n"
  end

  private

  def literal(value)
    case value
    when nil then "NULL"
    when Numeric then value.to_s
    when String then value.encoding == Encoding::BINARY ? "X'#{value.unpack1("H*")}'" : "'#{value.gsub("'", "''")}'"
    else literal(JSON.generate(value))
    end
  end
end
