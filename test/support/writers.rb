# frozen_string_literal: true

# Other processes that hold a database open while a test reads it.
module Writers
  SCRIPT = <<~PYTHON
    import select, sqlite3, sys
    path, first, repeated, reopen = sys.argv[1:]
    def connect():
        database = sqlite3.connect(path, timeout=30, isolation_level=None)
        database.execute("PRAGMA synchronous = OFF")
        # A table's checks may call this, which SQLite has only since 3.43.
        database.create_function("octet_length", 1, lambda text: text and len(text.encode()), deterministic=True)
        return database
    database = connect()
    database.executescript(first)
    print("ready", flush=True)
    while not select.select([sys.stdin], [], [], 0.003 if repeated else None)[0]:
        if reopen: database = connect()
        database.executescript(repeated)
        if reopen: database.close()
    database.close()
  PYTHON

  # Runs +first+, then +repeated+ until the block ends. Closing the pipe that the block is given ends it sooner.
  def with_writer(database, first = "", repeated: "", reopen: false)
    IO.popen(["python3", "-c", SCRIPT, database, first, repeated, reopen ? "yes" : ""], "r+") do |writer|
      assert_equal "ready\n", writer.gets
      yield writer
    end
  end

  # Leaves the side files as a killed agent does.
  def crash_after(database, script) = with_writer(database, script) { |writer| Process.kill(:KILL, writer.pid) }

  def with_lock(database, &) = with_writer(database, "PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE", &)

  def write_opencode(script = "", name: "opencode.db", journal: "WAL")
    sql(".local/share/opencode/#{name}", <<~SQL)
      PRAGMA journal_mode = #{journal};
      CREATE TABLE session (id PRIMARY KEY, directory, time_created, time_updated, title);
      CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
      CREATE TABLE part (id PRIMARY KEY, message_id, data);
      #{opencode_session("first")} #{script}
    SQL
  end

  def opencode_session(id) = "INSERT INTO session VALUES ('#{id}', '/srv/shop', 1, 2, 'Title');"
end
