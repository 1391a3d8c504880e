# frozen_string_literal: true

require "test_helper"

class SeveralHomesTest < HomeTest
  include Archives
  include Observations

  def test_three_ways_to_add_a_home
    laptop, desk = %w[laptop desk].map { |name| write_claude([claude_user(name)], id: name) && move_home(name) }
    write_claude([claude_user("own")], id: "own")
    expected = { "own" => home, "laptop" => laptop, "desk" => desk }
    assert_equal expected, (Sessions.list(env:, homes: [laptop, Pathname.new(desk)]).to_h { [_1.id, _1.home] })
    assert_equal expected.keys.sort, cli("list", "--json", "--home", laptop, "--home", desk).json.map { _1["id"] }.sort

    env["AGENT_SESSIONS_HOMES"] = [laptop, "", desk].join(File::PATH_SEPARATOR)
    assert_equal expected, (sessions(:claude).to_h { [_1.id, _1.home] })
    assert_equal %w[own], Sessions.list(env:, homes: false).map(&:id)
  end

  def test_every_command_that_chooses_sessions_takes_a_home
    use_samples(CURRENT)
    asked = [%w[list], %w[search shop], %w[prompts], %w[usage], %w[limits], %w[tools], %w[changes], %w[du], %w[secrets],
             %w[show latest], %w[export latest]]
    before = asked.map { |argv| cli(*argv, now: Time.utc(2027)).out }
    other = move_home("other")
    assert_equal before, (asked.map { |argv| cli(*argv, "--home", other, now: Time.utc(2027)).out.gsub(other, home) })
  end

  def test_a_missing_home_is_an_error
    assert_raises(Sessions::HomeNotFound) { Sessions.usage(env:, homes: outside("nowhere")) }
    env["AGENT_SESSIONS_HOMES"] = outside("nowhere")
    assert_equal [1, "", true], (cli("list").then { [_1.status, _1.out, _1.err.include?("nowhere does not exist")] })
  end

  def test_our_variables_do_not_apply_to_an_added_home
    write_claude([claude_user("there")])
    other = move_home("other")
    env.update("CLAUDE_CONFIG_DIR" => path("elsewhere"), "XDG_CONFIG_HOME" => path("config"))
    assert_equal %w[there], said(homes: other)
  end

  def test_a_home_from_any_operating_system
    use_samples("cursor_ide/reconstructed")
    ids = sessions(:cursor_ide).map(&:id).sort
    FileUtils.mv(path(CURSOR_IDE), outside("Cursor"))
    [".config", "Library/Application Support", "AppData/Roaming"].each do |folder|
      FileUtils.mkdir_p(path(folder))
      FileUtils.cp_r(outside("Cursor"), path(folder))
      other = move_home(File.basename(folder))
      archive(kept = "#{other}.archive", homes: other)
      assert_equal [ids, ids], ([other, kept].map { |homes| Sessions.list(env:, homes:).map(&:id).sort })
    end
  end

  def test_the_fullest_copy_is_read_and_each_request_counts_once
    replies = Array.new(3) { |n| claude_reply("reply #{n}", id: "msg_#{n}", usage: { input_tokens: 10 }) }
    write_claude(replies)
    fuller = move_home("fuller")
    write_claude([replies.first, { type: "summary", summary: "larger " * 999 }])
    assert_equal [fuller], Sessions.list(env:, homes: fuller).map(&:home)
    assert_equal 30, Sessions.usage(env:, homes: fuller).total.input

    write_claude(replies)
    assert_equal [home], Sessions.list(env:, homes: [fuller, home]).map(&:home)
  end

  def test_only_a_session_of_our_own_home_can_be_resumed
    write_claude([claude_user("there")])
    assert_match(/is only in .*other, where claude does not look/,
                 cli("resume", "s1", "--home", move_home("other")).err)
  end

  def test_a_variable_may_list_folders_with_commas
    ["one", "two", "a,b"].each do |name|
      write_lines("#{name}/projects/-p/#{name}.jsonl", [claude_user(name)])
      write_lines("#{name}/sessions/2026/03/02/rollout-2026-03-02T09-00-00-#{thread_id(name.sum)}.jsonl", [])
    end
    { "CLAUDE_CONFIG_DIR" => :claude, "CODEX_HOME" => :codex }.each do |variable, agent|
      folders = ["#{path("one")}, #{path("two")},", path("a,b")].map do |value|
        env[variable] = value
        sessions(agent).map { |session| session.path.delete_prefix(home).split("/")[1] }.sort
      end
      assert_equal [%w[one two], ["a,b"]], folders
    end
  end

  each_sample(CURRENT, "a loose log reads as it did in its store") do |agent|
    logs = sessions(agent).select { |session| session.format != :sqlite && session.paths.one? }
    next pass if logs.empty?

    session = logs.max_by(&:bytes)
    FileUtils.cp_r(File.dirname(session.path), outside("sent"))
    loose = outside("sent/#{File.basename(session.path)}")
    expected = Sessions.read(session).messages.map { |message| [message.role, message.parts.map(&:type)] }
    empty_home
    found = Sessions.find(loose, env:, agent:)
    assert_equal [nil, nil], [found.home, found.expires_at]
    assert_equal expected, (Sessions.read(found).messages.map { |message| [message.role, message.parts.map(&:type)] })
    assert_includes [agent, :unknown], guessed(loose)
  end

  def test_a_loose_log_under_any_name
    FileUtils.mv(write_codex([codex_message("user", "from a colleague")]), loose = outside("sent.txt"))
    assert_equal :codex, guessed(loose)
    %w[show export].each { |command| assert_includes cli(command, loose).out, "from a colleague" }

    File.write(loose, "{\"some\":\"thing\"}\n")
    assert_equal [1, true], (cli("show", loose).then { [_1.status, _1.err.include?("pass --agent")] })
  end

  private

  def guessed(log)
    Sessions.find(log, env:).agent
  rescue Sessions::SessionNotFound => e
    e.message.include?("--agent") ? :unknown : raise
  end
end
