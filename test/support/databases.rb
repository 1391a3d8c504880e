# frozen_string_literal: true

require "fileutils"
require "open3"

# Builds SQLite databases through Python, so that the tests need no sqlite3 gem.
module Databases
  RUN_SCRIPT = <<~PYTHON
    import sqlite3, sys
    database = sqlite3.connect(sys.argv[1])
    database.execute("PRAGMA synchronous = OFF")
    # A check may call a function that only a newer SQLite has.
    database.execute("PRAGMA ignore_check_constraints = ON")
    database.executescript(sys.stdin.buffer.read().decode("utf-8"))
    database.commit()
    database.close()
  PYTHON

  DUMP_CELLS = <<~PYTHON
    import json, sqlite3, sys
    database = sqlite3.connect(sys.argv[1])
    for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        rows = database.execute(f'SELECT * FROM "{table}"')
        for row in rows:
            for (column, *_), value in zip(rows.description, row):
                if isinstance(value, (str, bytes)):
                    is_text = isinstance(value, str)
                    print(json.dumps([table, column, is_text, (value.encode() if is_text else value).hex()]))
  PYTHON

  # Replaces each text or blob that is valid UTF-8 with what the block gives for it.
  def rewrite_cells(file)
    updates = IO.popen(["python3", "-c", DUMP_CELLS, file], &:readlines).filter_map do |line|
      table, column, is_text, hex = JSON.parse(line)
      old = [hex].pack("H*").force_encoding(Encoding::UTF_8)
      next if !old.valid_encoding? || (new = yield(old)) == old

      old, new = [old, new].map { |value| literal(is_text ? value : value.b) }
      %(UPDATE "#{table}" SET "#{column}" = #{new} WHERE "#{column}" = #{old};\n)
    end
    sql(file, updates.join)
  end

  # The sessions that the samples in use store as compressed cells, each as its text by its id.
  def packed_documents = packings.map { |packing| packing["documents"] }.reduce({}, :merge)

  # Stores such sessions as plain text, in which a test can find and replace words.
  def unpack(documents = packed_documents)
    packings.each do |packing|
      rows = documents.slice(*packing["documents"].keys)
      script = rows.map { |id, text| format(packing["update"], id: literal(id), document: literal(text.b)) }.join
      sql(Dir.glob("**/#{packing["database"]}", File::FNM_DOTMATCH, base: home).first, script)
    end
  end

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

  def packings
    files = used_samples.map { |sample| File.join(Homes::FIXTURES, sample, "unpacked.json") }
    files.select { File.exist?(_1) }.map { JSON.parse(File.read(_1, encoding: "UTF-8")) }
  end

  def literal(value)
    case value
    when nil then "NULL"
    when Numeric then value.to_s
    when String then value.encoding == Encoding::BINARY ? "X'#{value.unpack1("H*")}'" : "'#{value.gsub("'", "''")}'"
    else literal(JSON.generate(value))
    end
  end
end
