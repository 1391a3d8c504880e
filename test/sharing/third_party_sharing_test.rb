# frozen_string_literal: true

require "test_helper"

class ThirdPartySharingTest < HomeTest
  include FakeSecrets

  # Its text is stored backwards, so only the reader can show it.
  class Reader < Sessions::Readers::Base
    private

    def message_for(record, _line)
      part = Agent::Sessions::Part.new(type: :text, text: record["text"].reverse)
      Agent::Sessions::Message.new(role: :user, at: nil, parts: [part], raw: record)
    end
  end

  class Adapter < Sessions::Adapters::Base
    agent :mirror
    label "Mirror"
    homedir :mirror, entry: { paths: "~/.mirror" }
    store :chats, dir: "chats", glob: "*.jsonl", format: :jsonl

    def self.reader_class = Reader
  end

  def setup
    Sessions.register(Adapter)
    write_lines(".mirror/chats/m1.jsonl", [{ text: "use #{fake_token}".reverse, note: fill("npm_{a36}") }])
  end

  def teardown
    Sessions.registry.delete(:mirror)
    super
  end

  def test_export
    document = Sessions.export("m1", env:)
    assert_includes document, "**Agent:** Mirror"
    assert_includes document, "\nuse [REDACTED:github-token:1]\n"
  end

  def test_secrets_come_from_the_file_and_from_the_reader
    found = Sessions.secrets(env:).map { |secret| [secret.kind, *secret.locations.first.to_h.values_at(:uid, :line)] }
    assert_equal [["npm-token", "mirror:m1", 1], ["github-token", "mirror:m1", nil]], found
  end
end
