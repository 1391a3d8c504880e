# frozen_string_literal: true

require "test_helper"

# What takes a whole session to show: a call and its result, the formats, and `secrets` beside `export`.
class RedactionFormsTest < HomeTest
  include FakeSecrets

  def test_a_key_file_is_known_by_the_call_that_read_it
    key, checksum = Array.new(2) { fill("{h32}") }
    write_claude([call({ command: "cat config/master.key" }), claude_user("meanwhile " * 500), result(key),
                  call({ command: "md5 -q Gemfile" }, id: "c2"), result(checksum, id: "c2")])
    assert_hidden_and_reported key, "generic-secret"
    assert_includes export, checksum
  end

  def test_a_key_that_a_terminal_code_splits_is_not_put_together
    token = fake_token
    split = token.dup.insert(9, "\e]8;;\a")
    write_claude([claude_user(split), call({ command: split }), result(split)])
    assert_hidden_and_reported token[9..], "github-token"
  end

  def test_a_key_in_the_address_of_a_hyperlink_is_hidden
    token = fake_token
    write_claude([call({ command: "ls" }), result("\e]8;;https://host.test/?t=#{token}\e\\link\e]8;;\e\\")])
    assert_hidden_and_reported token, "github-token"
  end

  def test_the_list_of_prompts_has_a_command_as_it_was_typed_and_redacted
    token = fake_token
    write_claude([claude_user("<command-name>/deploy</command-name>\n<command-args>#{token} a@b.test</command-args>")])
    [false, true].each do |context|
      page = export(format: :html, context:, anonymize: true)
      refute_includes page, token
      assert_includes page, '<a href="#turn-1">/deploy [REDACTED:github-token:1] [REDACTED:email:1]</a></li>'
    end
  end

  def test_a_wrapped_key_loses_its_tail
    head = fill("sk-proj-{a60}")
    tail = fill("{a40}")
    write_claude([call({ command: "cat -n .env" }), result("     1\tOPENAI_KEY=#{head}\n     2\t#{tail}\n")])
    assert_hidden_and_reported tail, "openai-key"
  end

  def test_a_pattern_applies_to_json_output
    write_claude([call({ command: "cat row.json" }), result('{"account": 123456789012, "member": "M-4417"}')])
    assert_includes export(patterns: ['\d{12}', '"member": "[^"]+"']),
                    '{"account": "[REDACTED:custom:1]", "[REDACTED:custom:2]": "[REDACTED:custom:2]"}'
  end

  def test_a_pattern_applies_to_arguments_as_they_are_shown
    write_claude([call({ account: 4417, filter: { member: "M-1" }, limit: 5 })])
    document = export(patterns: ['account: \d+', '"member": "[^"]+"'])
    assert_includes document, "account: [REDACTED:custom:1]\nlimit: 5"
    assert_includes document, "{\n  [REDACTED:custom:2]\n}"
  end

  def test_names_that_cannot_be_searched_for_stop_the_export
    write_claude([claude_user("hello", cwd: "/home/#{"n" * 400_000}/shop")])
    error = assert_raises(Sessions::Error) { export(anonymize: true, to: path("out.md")) }
    assert_match(/cannot redact/, error.message)
    refute_path_exists path("out.md")
  end

  def test_a_list_does_not_take_in_the_code_of_the_next_message
    write_claude([claude_reply("- one"), claude_reply("    <img src=x>", id: "m2")])
    assert_includes export, "- one\n\n---\n\n    <img src=x>\n"
  end

  def test_json_escapes_what_reorders_or_breaks_a_line
    text = "a\u202e\u2066\u2028\u2029\u009bb"
    write_claude([claude_reply(text)])
    document = export(format: :jsonl)
    assert_predicate document, :ascii_only?
    assert_equal text, JSON.parse(document).dig("parts", 0, "text")
  end

  private

  def export(**options) = Sessions.export("s1", env:, **options)

  def call(input, id: "c1") = claude_reply([{ type: "tool_use", id:, name: "Bash", input: }], id: "m-#{id}")

  def result(content, id: "c1") = claude_user([{ type: "tool_result", tool_use_id: id, content: }])

  def assert_hidden_and_reported(secret, kind)
    Sessions::Export::FORMATS.each { |format| refute_includes export(format:), secret }
    assert_includes export(format: :json), "[REDACTED:#{kind}:1]"
    assert_equal [kind], Sessions.secrets(env:).map(&:kind)
  end
end
