# frozen_string_literal: true

require "test_helper"

class ExportTest < HomeTest
  include FakeSecrets

  FORMATS = Sessions::Export::FORMATS
  HOSTILE = "<script>alert(1)</script> [a](javascript:alert(1)) ![b](https://host.test/b.png) " \
            "\e]0;c\a\e[2J\u009b\n````\n"

  CURRENT.each do |sample|
    define_method("test_every_format_has_the_conversation_of_#{sample}") do
      use_samples(sample)
      Sessions.list(env:).each do |session|
        messages = Sessions.read(session).messages
        rows = JSON.parse(Sessions.export(session, format: :json, env:))
        assert_equal rows, Sessions.export(session, format: :jsonl, env:).lines.map { JSON.parse(_1) }
        assert_empty said(messages) - rows.flat_map { |row| row["parts"].map { _1["text"] } }
        calls = messages.flat_map(&:parts).count { |part| part.type == :tool_use }
        assert_operator Sessions.export(session, env:).scan(/^\*\*Tool\*\*/).size, :>=, calls
        assert_operator Sessions.export(session, format: :html, env:).scan('<details class="tool">').size, :>=, calls
      end
    end
  end

  def test_markdown
    write_claude([claude_user("List it"), call("ls", id: "c1"), call("pwd", id: "c2"),
                  result("/srv", id: "c2"), result("no", id: "c1", is_error: true), claude_reply("Done", id: "m2")])
    blocks = export.split("\n\n").grep_v(/\A- /)
    assert_equal ["# List it", "## User", "*2026-03-02 09:00 UTC*", "List it", "## Assistant",
                  "*2026-03-02 09:00 UTC · claude-test*", "**Tool** `Bash`", "```text\ncommand: ls\n```", "Failed:",
                  "```text\nno\n```", "**Tool** `Bash`", "```text\ncommand: pwd\n```", "Result:", "```text\n/srv\n```",
                  "Done\n"], blocks
  end

  def test_a_copied_log_starts_with_its_first_message
    write_claude([claude_user("List it")])
    assert_includes export, "- **Started:** 2026-03-02 09:00 UTC"
  end

  def test_the_json_shape
    write_claude([call("ls")])
    part = { "type" => "tool_use", "text" => '{"command":"ls"}', "name" => "Bash", "call_id" => "c1", "error" => false,
             "exit_code" => nil, "injected" => false, "images" => [] }
    assert_equal [{ "version" => 1, "agent" => "claude", "session_id" => "s1", "parent_id" => nil, "title" => nil,
                    "project_path" => PROJECT, "index" => 0, "role" => "assistant", "at" => TIME,
                    "branch" => nil, "prompt" => false, "model" => "claude-test", "parts" => [part] }],
                 JSON.parse(export(format: :json))
  end

  def test_flags_add_what_is_left_out
    image = { type: "image", source: { type: "base64", media_type: "image/png", data: "cGljdHVyZQ==" } }
    write_claude([claude_user([image]), claude_user("injected words", isMeta: true),
                  claude_reply([{ type: "thinking", thinking: "private words" }])])
    write_lines(".claude/projects/-srv-shop/s1/subagents/agent-a1.jsonl", [claude_reply("delegated words")])
    additions = { images: "cGljdHVyZQ==", context: "injected words", thinking: "private words",
                  subagents: "delegated words" }
    FORMATS.product(additions.keys) do |format, flag|
      document = cli("export", "s1", "--format", format.to_s, "--#{flag}").out
      assert_equal [flag], additions.select { |_, text| document.include?(text) }.keys
    end
    assert_includes export, "[image]"
  end

  def test_log_text_stays_text
    write_claude([claude_user(HOSTILE), claude_reply(HOSTILE), call(HOSTILE), result(HOSTILE), claude_user("last")])
    FORMATS.each { |format| refute_match(/[\e\a\u009b]/, export(format:)) }
    refute_match(/<script|href="javascript|<img/, export(format: :html))
    outside_code = export.gsub(/^(`{3,}).*?^\1$/m, "")
    refute_match(/<script|\]\(javascript|!\[/, outside_code)
    assert_match(/^## User\n\n.*\n\nlast\n\z/, outside_code)
  end

  def test_a_secret_found_late_is_removed_from_the_start
    password = fill("{a10}{d2}")
    write_claude([claude_user("try #{password}"), call("mysql -p#{password}"), result("DB_PASSWORD=#{password}")])
    run = cli("export", "s1")
    assert_equal [4, false], [run.out.scan("[REDACTED:password:1]").size, run.out.include?(password)]
    assert_match(/\Aredacted: 1 password /, run.err)
    assert_includes cli("export", "s1", "--no-redact").out, password
  end

  def test_the_title_and_the_project_are_redacted_before_they_are_cut
    token = fake_token
    write_claude([claude_user("#{"word " * 18}#{token}", cwd: "/srv/#{token}")])
    FORMATS.each { |format| refute_includes export(format:), token[0, 8] }
  end

  def test_tool_input_stays_json
    write_claude([call(%(a\n#{fake_token}\n"acme one"))])
    input = JSON.parse(export(format: :json, patterns: [/ACME.*/i])).dig(0, "parts", 0, "text")
    assert_equal({ "command" => %(a\n[REDACTED:github-token:1]\n"[REDACTED:custom:1]) }, JSON.parse(input))
  end

  def test_anonymizes_and_takes_several_patterns
    text = "/Users/oak/shop -Users-oak-shop oak@mail.example.org one two\n-rw-r--r-- 1 oak staff 3 a"
    write_claude([claude_user(text, cwd: "/Users/oak/shop")])
    rows = cli("export", "s1", "--format", "json", "--anonymize", "--redact", "one", "--redact", "tw.").json
    assert_equal "~/shop", rows.dig(0, "project_path")
    assert_equal "~/shop -Users-[USER]-shop [REDACTED:email:1] [REDACTED:custom:1] [REDACTED:custom:2]\n" \
                 "-rw-r--r-- 1 [USER] staff 3 a", rows.dig(0, "parts", 0, "text")
  end

  def test_writes_a_private_file_in_the_format_of_its_extension
    write_claude([claude_user("hello")])
    assert_equal [0, ""], cli("export", "s1", "-o", path("a.html")).to_h.values_at(:status, :out)
    assert_equal export(format: :html).b, File.binread(path("a.html"))
    assert_equal 0o600, File.stat(path("a.html")).mode & 0o777
    assert_equal %w[.claude a.html], Dir.children(home).sort
  end

  def test_replaces_a_file_only_when_forced
    log = write_claude([claude_user("hello")])
    file = write("a.md", "mine")
    assert_equal [1, "mine"], [cli("export", "s1", "-o", file).status, File.read(file)]
    assert_equal [0, export.b], [cli("export", "s1", "-o", file, "--force").status, File.binread(file)]
    [log, home, path("missing/a.md")].each { |to| assert_raises(Sessions::OutputError) { export(to:, force: true) } }
  end

  def test_a_mistake_is_explained_and_leaves_no_file
    write_claude([claude_user("hello")])
    { %w[--format pdf] => /unknown format "pdf"/, %w[--redact (] => /invalid pattern/ }.each do |flags, message|
      run = cli("export", "s1", "-o", path("a.md"), *flags)
      assert_equal [1, %w[.claude]], [run.status, Dir.children(home)]
      assert_match message, run.err
    end
  end

  def test_damage_is_reported_once
    write_claude([claude_user("hello"), "{oops\n", claude_reply("still here")])
    run = cli("export", "s1")
    assert_includes run.out, "still here"
    assert_includes run.err, "1 damaged line"
  end

  private

  def export(**options) = Sessions.export("s1", env:, **options)

  def call(command, id: "c1") = claude_reply([{ type: "tool_use", id:, name: "Bash", input: { command: } }])

  def result(content, id: "c1", **more) = claude_user([{ type: "tool_result", tool_use_id: id, content:, **more }])

  def said(messages)
    parts = messages.flat_map { |message| message.parts.select { _1.type != :text || message.role == :assistant } }
    texts = parts.select { |part| %i[text tool_use tool_result].include?(part.type) }.map(&:text)
    (texts + messages.filter_map(&:prompt).reject { |prompt| prompt.include?("\n") }).reject { _1.to_s.strip.empty? }
  end
end
