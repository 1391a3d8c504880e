# frozen_string_literal: true

require "test_helper"

# Every agent's sample, through an archive.
class ArchivedSamplesTest < HomeTest
  include Archives
  include FakeSecrets
  include Observations

  CREDENTIAL_FILES = %w[auth.json .credentials.json oauth_creds.json secrets.json secrets.yaml config.json config.toml
                        config.yaml cli-config.json settings.json .env].freeze
  CREDENTIAL_ROWS = <<~SQL
    CREATE TABLE IF NOT EXISTS planted_account (token); INSERT INTO planted_account VALUES ('%<token>s');
    CREATE TABLE IF NOT EXISTS ItemTable (key, value); INSERT INTO ItemTable VALUES ('cursorAuth/accessToken', '%<token>s');
  SQL

  each_sample(SAMPLES, "the archive answers as the source did") do |agent|
    before = answers(agent)
    untouched = snapshot
    report = archive
    assert_equal [[], 0], [report.troubles.warnings, report.unchanged]
    assert_equal untouched, snapshot
    assert_equal before, answers(agent, "--home", vault), "source and archive together"

    empty_home
    answers(agent, "--home", vault).each { |question, answer| assert_equal before[question], answer, question }
    assert_equal [[nil, vault]], Sessions.list(env:, homes: vault).map { [_1.expires_at, _1.home] }.uniq
  end

  each_sample(SAMPLES, "a second run copies nothing") do
    copied = archive.copies.size
    before = contents_of(vault)
    assert_equal [[], copied], archive.to_h.values_at(:copies, :unchanged)
    assert_equal before, contents_of(vault)
  end

  each_sample(SAMPLES, "no credential is archived") do |agent|
    token = fake_token
    base = Sessions.adapter(agent, env:).base_dir.tap { FileUtils.mkdir_p(_1) }
    databases = files.select { |file| File.binread(file, 15) == "SQLite format 3" }
    databases.each { |file| sql(file, format(CREDENTIAL_ROWS, token:)) }
    Pathname.new(base).ascend.take_while { _1.to_s.start_with?(home) }.product(CREDENTIAL_FILES) do |folder, name|
      folder.join(name).write(JSON.generate(token:)) unless folder.join(name).exist?
    end
    refute_empty archive.copies
    refute bytes_in(vault).include?(token)
  end

  def test_runs_killed_at_random_points_converge
    use_samples(CURRENT)
    started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    archive(outside("whole"))
    seconds = Process.clock_gettime(Process::CLOCK_MONOTONIC) - started
    unfinished = Array.new(8) do |round|
      dir = outside("killed#{round}")
      2.times { kill_after(rand * seconds) { archive(dir) } }
      archive(dir).copies.size.tap { assert_equal contents_of(outside("whole")), contents_of(dir) }
    end
    assert_operator unfinished.max, :>, 0, "no run was cut short"
  end

  def test_runs_at_once_do_no_harm
    use_samples(CURRENT)
    archive(outside("whole"))
    children = Array.new(3) { fork { exit!(archive.troubles.warnings.empty?) } }
    assert_equal [true] * 3, (children.map { |child| Process.wait2(child).last.success? })
    assert_equal contents_of(outside("whole")), contents_of(vault)
  end

  def test_an_archive_of_version_1_opens_whole
    FileUtils.cp_r(File.join(ROOT, "test/stored/archive-1"), vault)
    expected = JSON.parse(File.read(File.join(ROOT, "test/stored/archive-1.json")))
    assert_equal expected, (Sessions.list(env:, homes: vault).to_h { [_1.uid, Sessions.read(_1).messages.map(&:text)] })
  end

  private

  def kill_after(seconds)
    child = fork do
      yield
    ensure
      exit!
    end
    sleep seconds
    Process.kill(:KILL, child)
    Process.wait(child)
  end

  # A database of the archive has only the sessions' rows, so its size is its own.
  def answers(agent, *more)
    uids = cli("list", "--json", *more).json.map { |row| row["uid"] }
    refute_empty uids
    asked = [%w[list --long --json], %w[search e --in all --json], %w[usage --by session,model --json],
             %w[usage --requests], %w[export --all], *uids.flat_map { [["show", _1], ["show", _1, "--json"]] }]
    moved = truth(CURRENT.find { File.dirname(_1) == agent.to_s }).fetch("archived_as", {}).invert
    asked.to_h do |argv|
      run = cli(*argv, "--agent", agent.to_s, *more, now: Time.utc(2027))
      text = (run.out + run.err).gsub(vault, home).gsub(/^ *"(expires_at|home)":.*\n/, "")
      text = text.gsub(Regexp.union(moved.keys), moved)
      [argv.join(" "), [run.status, agent == :cursor ? text.gsub(/^ *"bytes":.*\n/, "") : text].join("\n")]
    end
  end
end
