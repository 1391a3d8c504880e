# frozen_string_literal: true

require "test_helper"

class DatabasesDamageTest < HomeTest
  include Observations
  include Writers

  DATABASES = "*.{db,vscdb,sqlite}"
  CREDENTIALS = %w[account account_state control_account credential session_share].freeze
  SESSION_TABLES = { "copilot/1.0.102" => "sessions", "crush/0.46.1" => "sessions", "goose/1.52.0" => "sessions",
                     "hermes/0.19.0" => "sessions", "opencode/1.19.5" => "session",
                     "zed/reconstructed" => "threads" }.freeze
  # Each commit keeps two counts equal, with many pages between them.
  COUNTED = <<~SQL
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
    INSERT INTO session SELECT 's' || i, hex(zeroblob(500)), 1, 2, '0' FROM n;
  SQL
  COUNT = "UPDATE session SET title = CAST(title + 1 AS TEXT) WHERE id IN ('s1', 's600');"

  each_sample(DATABASE_SAMPLES, "corrupt or empty databases") do |agent|
    readers = sessions(agent).select { |session| session.format == :sqlite }.map { |session| Sessions.read(session) }
    write_claude([claude_user("one")])
    ["not a database " * 500, ""].each do |bytes|
      rewrite(DATABASES) { bytes }
      readers.each { |broken| assert_equal [[], true], [broken.messages, broken.warnings.any?(/could not be read/)] }
      refute_empty observe(agent).troubles
      assert_includes cli("list").out, "s1"
    end
  end

  SESSION_TABLES.each do |sample, table|
    each_sample([sample], "a session with no id") do |agent|
      clean = observe(agent)
      # A copy of a table has none of its constraints.
      sql(files(DATABASES).first, <<~SQL)
        CREATE TABLE copy AS SELECT * FROM #{table}; DROP TABLE #{table};
        CREATE TABLE #{table} AS SELECT * FROM copy; INSERT INTO #{table} (id) VALUES (NULL);
      SQL
      capture_io { assert_equal clean.content, observe(agent).content }
      listed = cli("list")
      assert_equal [1, 1], [listed.status, listed.err.scan("(a session in it has no id)").size]
    end
  end

  each_sample(DATABASE_SAMPLES, "rows that are only in the -wal") do |agent|
    clean = observe(agent)
    files(DATABASES).each do |database|
      sql(database, "PRAGMA journal_mode = WAL")
      crash_after(database, "PRAGMA wal_autocheckpoint = 0; CREATE TABLE extra (a); VACUUM")
      File.truncate(database, File.binread(database, 2, 16).unpack1("n"))
    end
    assert_equal clean.messages, untouched { observe(agent) }.messages
    FileUtils.rm(files("*-shm"))
    assert_equal clean.messages, untouched { observe(agent) }.messages
  end

  each_sample(DATABASE_SAMPLES.grep(/opencode|kilo/), "credential tables") do |agent|
    clean = observe(agent)
    # Any query of these views fails, and would be reported.
    traps = CREDENTIALS.map { |table| "DROP TABLE IF EXISTS #{table}; CREATE VIEW #{table} AS SELECT * FROM absent;" }
    sql(files(DATABASES).first, traps.join)
    assert_equal clean, observe(agent)
  end

  each_sample(%w[cursor_ide/reconstructed], "the login") do |agent|
    clean = observe(agent)
    files(DATABASES).each do |database|
      sql(database, <<~SQL)
        ALTER TABLE ItemTable RENAME TO items;
        CREATE VIEW ItemTable AS SELECT key, CASE WHEN key LIKE 'cursorAuth%' THEN json('fails') ELSE value END value FROM items;
      SQL
    end
    assert_equal clean, observe(agent)
  end

  {
    "neither side file" => [%w[first], ->(file) { FileUtils.rm(["#{file}-wal", "#{file}-shm"]) }],
    "both side files" => [%w[first late], ->(_) {}],
    "a -wal alone" => [%w[first late], ->(file) { File.delete("#{file}-shm") }],
    "a -shm alone" => [%w[first], ->(file) { File.delete("#{file}-wal") }],
    "an empty -shm" => [%w[first late], ->(file) { File.truncate("#{file}-shm", 0) }],
    "an empty -wal" => [%w[first], ->(file) { File.truncate("#{file}-wal", 0) }],
    "a -wal with only its header" => [%w[first], ->(file) { File.truncate("#{file}-wal", 32) }],
    "a -wal cut in a commit" => [%w[first], ->(file) { File.truncate("#{file}-wal", 5000) }],
    "an overwritten -wal" => [%w[first], ->(file) { File.write("#{file}-wal", "junk" * 2000) }]
  }.each do |state, (expected, arrange)|
    define_method("test_#{state} is read and left alone, also in a read-only folder") do
      crash_after(database = write_opencode, opencode_session("late"))
      arrange.call(database)
      assert_equal(expected, untouched { ids })
      FileUtils.chmod_R("a=rX", home)
      assert_equal expected, in_child(unprivileged: true) { ids }
    ensure
      FileUtils.chmod_R("u+w", home)
    end
  end

  # SQLite fails in the same way on macOS where the volume is read-only or a network share.
  { "rows" => [%w[first late], nil], "nothing" => [%w[first], 0] }.each do |contents, (expected, wal_size)|
    define_method("test_a -wal with #{contents} in it is read without shared memory") do
      crash_after(database = write_opencode, opencode_session("late"))
      File.truncate("#{database}-wal", wal_size) if wal_size
      FileUtils.chmod_R("a=rX", home)
      File.chmod(0, "#{database}-shm")
      assert_equal expected, in_child(unprivileged: true) { ids }
    ensure
      FileUtils.chmod_R("u+rw", home)
    end
  end

  def test_the_wal_of_an_emptied_database_is_not_deleted
    crash_after(database = write_opencode, opencode_session("late"))
    File.truncate(database, 0)
    untouched { assert_raises(Sessions::UnreadableStore) { ids } }
  end

  def test_a_fifo_for_a_side_file_is_reported
    crash_after(database = write_opencode, opencode_session("late"))
    File.delete("#{database}-shm")
    File.mkfifo("#{database}-shm")
    assert_match(/-shm is not a regular file/, in_child { cli("list").err })
  end

  def test_only_committed_rows_of_a_live_writer_are_seen
    with_writer(write_opencode, "#{opencode_session("late")} BEGIN; #{opencode_session("pending")}") do
      assert_equal(%w[first late], untouched { ids })
    end
  end

  {
    "checkpoints" => ["WAL", { repeated: "#{COUNT} PRAGMA wal_checkpoint(TRUNCATE)" }],
    "comes and goes" => ["WAL", { repeated: COUNT, reopen: true }],
    "uses a rollback journal" => ["DELETE", { repeated: COUNT }]
  }.each do |habit, (journal, writer)|
    define_method("test_each view is of one commit while the writer #{habit}") do
      with_writer(write_opencode(COUNTED, journal:), **writer) do
        views = Array.new(3) { Thread.new { Array.new(12) { counts } } }.flat_map(&:value)
        views << counts while views.uniq.one?
        assert_empty(views.reject { |one, other| one == other })
      end
    end
  end

  def test_a_brief_lock_is_waited_for
    with_lock(write_opencode) do |writer|
      listing = Thread.new { ids }
      assert_nil listing.join(0.2)
      writer.close_write
      assert_equal %w[first], listing.value
    end
  end

  def test_a_lasting_lock_is_reported_and_the_rest_is_listed
    write_claude([claude_user("one")])
    run = with_lock(write_opencode) { cli("list") }
    assert_equal [1, true, true], [run.status, run.out.include?("s1"), run.err.include?("locked")]
  end

  def test_a_bad_database_hides_no_other_session
    write_opencode("INSERT INTO session VALUES (NULL, '/', 1, 1, ''), ('blob', X'2FFF', 'x', 1e300, 7);")
    write_opencode("ALTER TABLE session DROP COLUMN directory", name: "opencode-dev.db")
    run = cli("list", "--json")
    assert_equal [1, %w[blob first]], [run.status, run.json.map { |row| row["id"] }.sort]
    assert_includes run.err, "opencode-dev.db"
    write_lines(".qwen/projects/-srv-shop/chats/q.jsonl", [claude_user("one")])
    found = []
    assert_raises(Sessions::UnreadableStore) { Sessions.for_project(PROJECT, env:).each { found << _1.id } }
    assert_equal %w[first q], found
  end

  def test_a_message_with_a_damaged_id_is_reported
    write_opencode(%(INSERT INTO message VALUES (NULL, 'first', 1, '{"role":"user"}');))
    assert_match(/damaged id/, reader(:opencode).tap(&:messages).warnings.first)
  end

  def test_totals_and_messages_agree_on_which_steps_count
    write_opencode(<<~SQL)
      INSERT INTO message VALUES ('m', 'first', 1, '{"role":"user"}');
      INSERT INTO message VALUES ('n', 'first', 2, '{"role":"assistant","finish":"stop","tokens":{}}');
      INSERT INTO part SELECT id, id, '{"type":"step-finish","tokens":{"input":7}}' FROM message;
    SQL
    assert_equal [7], reader(:opencode).messages.filter_map(&:usage).map(&:input)
    assert_equal 7, Sessions.usage(env:).total.input
  end

  def test_a_session_of_many_pages_is_read_whole_and_in_order
    write_opencode(<<~SQL)
      CREATE INDEX by_message ON part (message_id);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
      INSERT INTO message SELECT 'm' || i, 'first', i, '{"role":"assistant","tokens":{"input":1}}' FROM n;
      INSERT INTO part SELECT id, id, '{"type":"text","text":"' || printf('%-10000s', id) || '"}' FROM message;
    SQL
    assert_equal((1..600).map { "m#{_1}" }, reader(:opencode).messages.map { |message| message.text.strip })
    assert_equal 600, Sessions.usage(env:).total.input
  end

  private

  def ids = sessions(:opencode).map(&:id).sort
  def counts = sessions(:opencode).select { |session| %w[s1 s600].include?(session.id) }.map(&:title)

  def untouched
    before = snapshot
    yield.tap { assert_equal before, snapshot }
  end
end
