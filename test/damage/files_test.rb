# frozen_string_literal: true

require "test_helper"

class FilesDamageTest < HomeTest
  include Observations

  COMMAND = [RbConfig.ruby, "-I#{ROOT}/lib", "#{ROOT}/exe/agent-sessions"].freeze
  STAND_INS = {
    "a FIFO" => ->(file) { File.mkfifo(file) },
    "a folder" => ->(file) { Dir.mkdir(file) },
    "a dangling link" => ->(file) { File.symlink("gone", file) },
    "a link to itself" => ->(file) { File.symlink(file, file) }
  }.freeze

  STAND_INS.each do |name, make|
    each_sample(CURRENT, "#{name} for any one file changes nothing in silence") do |agent|
      clean = observe(agent)
      outcomes = in_child do
        files.to_h do |file|
          File.rename(file, path("aside"))
          # As in 0.4.1, a link that leads nowhere is a file that is gone.
          expected = name == "a dangling link" ? observe(agent) : clean
          make.call(file)
          seen = observe(agent)
          FileUtils.rm_r(file) && File.rename(path("aside"), file)
          [file, seen.content == expected.content ? "same" : told_of(File.basename(file), seen)]
        end
      end
      assert_empty(outcomes.reject { |_, outcome| %w[same told].include?(outcome) })
    end
  end

  each_sample(CURRENT, "deleted after listing") do |agent|
    readers = sessions(agent).map { |session| Sessions.read(session) }
    FileUtils.rm(files)
    readers.each { |gone| assert_equal [[], true], [gone.messages, gone.warnings.any?(/could not be read/)] }
  end

  each_sample(CURRENT, "an odd home") do |agent|
    clean = observe(agent)
    odd = File.join(home, MACOS ? "a [b]*%41#?é" : "a [b]*%41#?\xE9")
    Dir.children(home).tap { Dir.mkdir(odd) }.each { |name| File.rename(path(name), File.join(odd, name)) }
    env["HOME"] = odd
    assert_equal clean.to_h.slice(:listed, :total, :matches), observe(agent).to_h.slice(:listed, :total, :matches)
    assert_predicate Sessions.audit(env:).sum(&:bytes), :positive?
  end

  def test_a_link_to_a_real_file_is_followed
    File.rename(log = write_claude([claude_user("one")]), path("real"))
    File.symlink(path("real"), log)
    assert_equal ["one"], texts(reader(:claude))
  end

  def test_a_name_that_is_not_utf8_keeps_its_bytes
    skip "the file system refuses such names" if MACOS
    log = write_claude([claude_user("one")], id: "caf\xE9")
    assert_equal [log.b, ["one"]], [sessions(:claude).first.path.b, texts(reader(:claude))]
    assert_equal 1, cli("list", "--json").json.size
  end

  def test_what_cannot_be_read_is_reported_and_hides_nothing
    write_claude([claude_user("one")])
    closed = [write_claude([claude_user("two")], id: "s2"), File.dirname(write(".claude/projects/-shut/s3.jsonl", ""))]
    report = -> { [observe(:claude).then { [_1.listed.size, _1.matches, _1.warnings.size] }, cli("list").err] }
    report.call
    FileUtils.chmod_R("a+rX", home)
    FileUtils.chmod(0, closed)
    seen, complaint = in_child(unprivileged: true, &report)
    assert_equal [2, ["one"], 1], seen
    assert_match(/-shut.*EACCES/, complaint)
  ensure
    FileUtils.chmod(0o700, closed)
  end

  def test_no_locale_changes_nothing
    write_claude([claude_user("税金 🧾", cwd: "/srv/café")])
    output, = Open3.capture2(env.merge("LC_ALL" => "C"), *COMMAND, "search", "税金", "--project", "/srv/café", "--json")
    assert_includes output.force_encoding("UTF-8"), "税金 🧾"
  end

  def test_control_codes_never_reach_the_terminal
    write_claude([claude_user("one")], id: id = "a\e[31m\nb")
    refute_match(/\e|^b/, cli("list").out)
    assert_equal id, cli("list", "--json").json.first["id"]
  end

  def test_a_closed_pipe_ends_quietly
    write_claude([claude_user("one " * 100)] * 2000)
    Open3.popen3(env, *COMMAND, "show", "s1") do |_, out, err|
      refute_nil out.gets
      out.close
      assert_empty err.read
    end
  end

  private

  # SQLite's own errors name the database, not its side files.
  def told_of(name, seen)
    (seen.warnings + seen.troubles).any? { |text| text.include?(name.sub(/-(wal|shm)\z/, "")) } ? "told" : "silent"
  end
end
