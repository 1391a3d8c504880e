# frozen_string_literal: true

require "test_helper"

class FailuresTest < HomeTest
  include FakeSecrets
  include Observations

  Broken = Struct.new(:error) { def puts(*) = raise(error) }
  Buffered = Struct.new(:error) do
    def puts(*) = nil
    def flush = raise(error)
  end

  def setup = write_claude([claude_user("cart #{fake_token}"), claude_reply("ok", usage: { input_tokens: 1 })])

  def test_a_full_disk_is_a_message_and_an_error_status
    statuses = { "list" => 1, "usage" => 1, "show latest" => 1, "export latest" => 1, "version" => 1, "where" => 1,
                 "list --help" => 1, "search cart" => 2, "search cart --json" => 2, "secrets" => 2 }
    statuses.to_a.product([Broken, Buffered]).each do |(words, status), stream|
      run = cli(*words.split, stdout: stream.new(Errno::ENOSPC))
      assert_equal [words, status], [words, run.status]
      assert_equal "cannot write the output (#{Errno::ENOSPC.new.message})\n", run.err.lines.last
    end
  end

  def test_a_closed_pipe_leaves_the_status_as_it_would_be
    ["secrets", "secrets --json", "search cart", "search absent --json", "show latest", "export latest", "doctor"]
      .zip([1, 1, 0, 1, 0, 0, cli("doctor").status]).product([Broken, Buffered]).each do |(words, status), stream|
      closed = stream.new(Errno::EPIPE)
      assert_equal [words, status], [words, cli(*words.split, stdout: closed, stderr: closed).status]
    end
  end

  def test_a_full_disk_under_the_warnings_does_not_cost_the_answer
    run = cli("secrets", "--json", stderr: Broken.new(Errno::ENOSPC))
    assert_equal [1, 1], [run.status, run.json.size]
  end

  def test_a_deleted_working_folder_matters_only_to_a_relative_path
    runs = in_child do
      Dir.chdir(FileUtils.mkdir_p(path("gone")).first)
      Dir.rmdir(path("gone"))
      [%w[list --here], %w[search cart --project .], %W[list --project #{PROJECT}]].map do |words|
        cli(*words).then { |run| [run.status, run.err.include?("the current folder has been deleted")] }
      end
    end
    assert_equal [[1, true], [2, true], [0, false]], runs
  end

  def test_json_escapes_what_a_terminal_would_obey
    text = "cart\u009B\u007F\u202E\u2066\u200Fé"
    write_claude([claude_user(text, cwd: "/w/#{text}"), claude_reply("ok", usage: { input_tokens: 1 })])
    [%w[search cart], %w[list --long], %w[usage --by project], %w[du --by project]].each do |words|
      run = cli(*words, "--json")
      assert_includes run.out, '/w/cart\u009b\u007f\u202e\u2066\u200fé'
      assert_includes run.json.first.values, "/w/#{text}"
    end
  end
end
