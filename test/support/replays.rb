# frozen_string_literal: true

require "open3"

# Writes a sample's session again a piece at a time, as its agent might have.
module Replays
  # Empties the tables that grow, and puts their rows back in order of time as it is told how many.
  ROWS = <<~PYTHON
    import sqlite3, sys
    database = sqlite3.connect(sys.argv[1], isolation_level=None)
    database.execute("PRAGMA synchronous = OFF")
    database.execute("PRAGMA ignore_check_constraints = ON")
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
        database.execute(f'DROP TRIGGER "{name}"')
    # An upgrade copies the old rows to new tables all at once.
    if {"session_v2", "message"} <= tables: database.execute("DELETE FROM message")
    rows = []
    for table in tables & set(sys.argv[2:]):
        rows += [(table, row) for row in database.execute(f'SELECT * FROM "{table}" ORDER BY rowid')]
        database.execute(f'DELETE FROM "{table}"')
    print(len(rows), flush=True)
    for line in sys.stdin:
        for table, row in rows[:int(line)]:
            database.execute(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(row))})', row)
        del rows[:int(line)]
        print(len(rows), flush=True)
  PYTHON
  # Tables with a row for each message or turn, in the order of writing.
  GROWING_TABLES = %w[message session_message turns messages transcript_events].freeze
  DOCUMENT_LISTS = %w[messages items history requests].freeze
  # Where the messages are, for a session whose own file only describes it.
  LOGS_BESIDE = %w[updates.jsonl chat_history.jsonl].freeze

  def random = @random ||= Random.new(Minitest.seed)

  # Yields after each step.
  def replay(session, &)
    return replay_cell(session.id, &) if packed_documents.key?(session.id)
    return replay_rows(session.path, &) if session.format == :sqlite

    log = LOGS_BESIDE.map { |name| File.join(File.dirname(session.path), name) }.find { File.file?(_1) } || session.path
    whole = File.binread(log)
    log.end_with?(".json") ? replay_document(log, whole, &) : replay_bytes(log, whole, &)
  end

  private

  def cuts(size, steps = 12) = [*Array.new(steps) { random.rand(1..size) }, size].sort.uniq

  def replay_bytes(log, whole)
    File.binwrite(log, "")
    line_ends = cuts(whole.size).filter_map { |cut| whole.index("\n", cut)&.+(random.rand(2)) }
    [0, *cuts(whole.size), *line_ends].sort.uniq.each_cons(2) do |from, to|
      File.binwrite(log, whole[from...to], mode: "a")
      yield
    end
  end

  # Each version is seen half written first.
  def replay_document(log, whole)
    [*earlier_versions(JSON.parse(whole)), whole].each do |bytes|
      [bytes[0, random.rand(bytes.size - 2)], bytes].each { |written| File.binwrite(log, written) && yield }
    end
  end

  def replay_cell(id)
    whole = packed_documents.fetch(id)
    [*earlier_versions(JSON.parse(whole)), whole].each { |text| unpack(id => text) && yield }
  end

  def earlier_versions(document)
    key = DOCUMENT_LISTS.find { |name| document[name].is_a?(Array) } if document.is_a?(Hash)
    list = key ? document[key] : document
    return [] unless list.is_a?(Array) && list.any?

    cuts(list.size)[..-2].map { |size| JSON.generate(key ? document.merge(key => list[0, size]) : list[0, size]).b }
  end

  def replay_rows(database)
    IO.popen(["python3", "-c", ROWS, database, *GROWING_TABLES], "r+") do |writer|
      left = Integer(writer.gets)
      while left.positive?
        yield
        writer.puts(random.rand(1..4))
        left = Integer(writer.gets)
      end
    end
    yield
  end
end
