# frozen_string_literal: true

require_relative "mcp_case"

# The real command, under LANG=C.
class McpProtocolTest < McpCase
  META = "io.modelcontextprotocol/"
  ADAPTER = <<~RUBY
    require "agent_sessions"
    puts "noise at load"
    class NoisyReader < Agent::Sessions::Readers::Base
      def message_for(record, _number)
        puts "noise from puts"
        STDOUT.syswrite("noise from STDOUT\n")
        system("echo noise from a child")
        raise record["text"][0, 18] if record["raise"]
        begin
          File.write(File.join(Dir.home, "began"), "")
          sleep if record["hang"]
        ensure
          File.write(File.join(Dir.home, "ended"), "")
        end
        part = Agent::Sessions::Part.new(type: :text, text: record["text"])
        Agent::Sessions::Message.new(role: :user, at: nil, parts: [part], raw: record)
      end
    end
    class Noisy < Agent::Sessions::Adapters::Base
      agent :noisy
      fidelity :messages
      homedir :noisy, entry: { paths: "~/.noisy" }
      store :logs, dir: "logs", glob: "*.jsonl", format: :jsonl
      def self.reader_class = NoisyReader
      def project_path_for(_path) = Dir.pwd
    end
    Agent::Sessions.register(Noisy)
  RUBY

  def test_the_handshake_agrees_on_a_version
    asked = %w[2024-11-05 2025-03-26 2025-06-18 2025-11-25 1999-01-01]
    responses = exchange(*asked.map { |version| request(version, "initialize", { protocolVersion: version }) },
                         { jsonrpc: "2.0", method: "notifications/initialized" })
    assert_equal([*asked.first(4), "2025-11-25"], responses.map { _1.dig("result", "protocolVersion") })
  end

  def test_a_stateless_request_names_its_version
    meta = ->(version) { { _meta: { "#{META}protocolVersion" => version, "#{META}clientCapabilities" => {} } } }
    listed, unknown, partial = exchange(request(1, "tools/list", meta["2026-07-28"]),
                                        request(2, "server/discover", meta["2099-01-01"]),
                                        request(3, "tools/list", { _meta: { "#{META}protocolVersion" => 1 } }))
    assert_equal ["complete", 0, "private"], listed["result"].values_at("resultType", "ttlMs", "cacheScope")
    assert_equal [-32_022, { "supported" => %w[2026-07-28], "requested" => "2099-01-01" }],
                 unknown["error"].values_at("code", "data")
    assert_equal(-32_602, partial.dig("error", "code"))
  end

  def test_bad_requests_get_errors_and_the_server_goes_on
    bad = { "{" => -32_700, "\"\xff\"" => -32_700, "[" * 5000 => -32_700, "x" * 3_000_000 => -32_600, "[]" => -32_600,
            "7" => -32_600, { id: 1, method: "ping" } => -32_600, request([], "ping") => -32_600,
            '{"jsonrpc":"2.0","id":null,"method":"ping"}' => -32_600, request(1, "resources/list") => -32_601,
            request(1, "ping", [1]) => -32_602, request(1, "initialize") => -32_602, tool_request(1, "rm") => -32_602,
            request(1, "tools/call", { name: "usage", arguments: 1 }) => -32_602 }
    ignored = ["", { jsonrpc: "2.0", id: 1, result: {} }, { jsonrpc: "2.0", method: "notifications/cancelled" }]
    *errors, last = exchange(*bad.keys, *ignored, request("é", "ping"))
    assert_equal(bad.values, errors.map { |response| response.dig("error", "code") })
    assert_equal({ "jsonrpc" => "2.0", "id" => "é", "result" => {} }, last)
  end

  def test_a_batch_is_answered_together
    batch = [tool_request(1, "usage"), request(2, "ping"), { jsonrpc: "2.0", method: "notifications/initialized" }]
    assert_equal([[1, 2]], exchange(batch).map { |responses| responses.map { _1["id"] }.sort })
  end

  def test_all_that_was_asked_is_answered_before_the_end_and_nothing_is_written
    log = write_claude([claude_user("naïve €", cwd: project)])
    before = [Dir.glob("**/*", File::FNM_DOTMATCH, base: home), File.binread(log)]
    responses = exchange(*(0...30).map { |id| tool_request(id, "search_sessions", query: "NAÏVE") })
    assert_equal [*0...30], responses.map { _1["id"] }.sort
    responses.each { |response| assert_includes text_of(response), '"excerpt":"naïve €"' }
    assert_equal before, [Dir.glob("**/*", File::FNM_DOTMATCH, base: home), File.binread(log)]
  end

  def test_what_an_adapter_prints_goes_to_stderr
    write_lines(".noisy/logs/n1.jsonl", [{ text: "hello #{fake_token}" }])
    response, = exchange(tool_request(1, "read_session", id: "n1"), command: with_adapter)
    assert_includes text_of(response), "hello [REDACTED:github-token]"
    assert_equal ["at load", "from STDOUT", "from a child", "from puts"], @err.scan(/noise (.*)/).flatten.uniq.sort
  end

  def test_an_adapter_that_raises_costs_only_its_session_and_its_message_is_not_told
    secret = fake_token
    write_lines(".noisy/logs/n1.jsonl", [{ text: secret, raise: true }])
    write_claude([claude_user("hello", cwd: project)])
    texts = exchange(tool_request(1, "list_sessions"), tool_request(2, "search_sessions", query: "hello"),
                     tool_request(3, "read_session", id: "n1"), command: with_adapter)
            .sort_by { _1["id"] }.map { text_of(_1) }
    texts.each { |text| assert_includes text, "could not be read: 1; agents: noisy" }
    texts.first(2).each { |text| assert_includes text, "claude:s1" }
    refute_includes texts.join, secret[0, 10]
  end

  def test_a_long_call_is_cancelled_while_others_are_answered
    write_lines(".noisy/logs/n1.jsonl", [{ text: "x", hang: true }])
    Open3.popen3(server_env, *with_adapter, chdir: project) do |input, output, _, process|
      say = ->(message) { input.puts(JSON.generate(message)) || input.flush }
      Timeout.timeout(PATIENCE) do
        say[tool_request(1, "read_session", id: "n1")]
        sleep 0.01 until File.exist?(path("began"))
        [request(2, "ping"), tool_request(3, "usage", agent: "claude"), tool_request(1, "usage")].each do |message|
          say[message]
          assert_equal [message[:id], message[:id] == 1], JSON.parse(output.gets).then { [_1["id"], _1.key?("error")] }
        end
        say[{ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } }]
        sleep 0.01 until File.exist?(path("ended"))
        input.close
        assert_equal ["", true], [output.read, process.value.success?]
      end
    ensure
      Process.kill(:KILL, process.pid) if process.alive?
    end
  end

  def test_it_does_not_start_where_here_would_be_the_whole_home
    _, err, status = Open3.capture3(server_env, *COMMAND, chdir: home)
    assert_equal 1, status.exitstatus
    assert_includes err, "--everywhere"
    write_claude([claude_user("hello")])
    response, = exchange(tool_request(1, "list_sessions"), command: [*COMMAND, "--everywhere"], chdir: home)
    assert_includes text_of(response), "claude:s1"
  end

  private

  def with_adapter = COMMAND.dup.insert(2, "-r#{write("noisy.rb", ADAPTER)}")

  def text_of(response) = response.dig("result", "content", 0, "text")

  def exchange(*messages, command: COMMAND, chdir: project)
    lines = messages.map { |message| "#{message.is_a?(String) ? message : JSON.generate(message)}\n".b }
    out, @err, status = Open3.capture3(server_env, *command, stdin_data: lines.join, chdir:, binmode: true)
    assert_predicate status, :success?, @err
    out.force_encoding("UTF-8").lines.map { |line| JSON.parse(line) }
  end
end
