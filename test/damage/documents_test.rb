# frozen_string_literal: true

require "test_helper"

class DocumentsDamageTest < HomeTest
  include Observations

  LOGS = "{T-,session-}*.json"
  LISTS = DOCUMENT_SAMPLES.select { |sample| Homes.sample_files(sample).any?(%r{/(T|session)-[^/]*\.json\z}) }
  WITH_SIDE_FILES = DOCUMENT_SAMPLES + %w[claude/2.1.358 gemini/0.72.0 grok/reconstructed cursor/reconstructed
                                          cursor_ide/reconstructed copilot/1.0.102]
  SMALL_FILES = "{*.json,*.yaml,.project_root}"

  each_sample(WITH_SIDE_FILES, "a BOM and CRLF") do |agent|
    assert_survives(agent, SMALL_FILES) { |text| "\uFEFF".b + text.gsub("\n", "\r\n") }
  end

  each_sample(WITH_SIDE_FILES, "UTF-16") do |agent|
    assert_survives(agent, SMALL_FILES) { |text| ("\uFEFF".b + text).encode("UTF-16LE", "UTF-8") }
  end

  each_sample(DOCUMENT_SAMPLES, "NULs at the end") do |agent|
    assert_survives(agent, "*.json", warning: /NUL/) { |text| text + ("\0" * 100) }
  end

  each_sample(DOCUMENT_SAMPLES, "the end of an older version left over") do |agent|
    assert_survives(agent, "*.json", warning: /partly not valid/) { |text| %(#{text}xt": "old"}]}) }
  end

  each_sample(LISTS, "a half-written document") do |agent|
    clean, cut = after(agent, LOGS) { |text| text[0, text.size * 9 / 10] }
    refute_empty cut.messages
    assert_empty cut.messages - clean.messages
    assert_match(/not valid JSON/, cut.warnings.first)
  end

  each_sample(LISTS, "a number among the messages") do |agent|
    clean, damaged = after(agent, LOGS) { |text| text.sub(/"messages": ?\[/) { "#{_1}7," } }
    assert_equal [clean.messages, clean.total], [damaged.messages, damaged.total]
    assert_includes damaged.warnings, "message 1 is not a JSON object; skipped"
  end

  each_sample(LISTS, "a message of 600 levels") do |agent|
    deep = %({"a":#{"[" * 600}#{"]" * 600}})
    clean, damaged = after(agent, LOGS) { |text| text.sub(/"messages": ?\[/) { "#{_1}#{deep}," } }
    assert_equal [clean.messages, clean.total], [damaged.messages, damaged.total]
    assert_match(/nested too deeply \(over 512/, damaged.warnings.first)
  end

  DOCUMENTS = {
    gemini: [".gemini/tmp/shop/chats/session-2026-01-02T03-04-abcd1234.json", "messages"],
    hermes: [".hermes/sessions/session_20260102_030405_abcdef.json", "messages"],
    vibe: [".vibe/logs/session/session_20260102_030405_abcd1234.json", "messages"],
    codex: [".codex/sessions/rollout-2025-05-02-0a1b2c3d-0000-4000-8000-000000000000.json", "items"]
  }.freeze

  DOCUMENTS.each do |agent, (name, list)|
    define_method("test_a document of #{agent} whose list has another name") do
      write_json(name, { history: [{ role: "user", content: "lost" }] })
      reader = Sessions.read(sessions(agent).first)
      assert_equal [[], ["#{path(name)} has no list of #{list}"]], [reader.messages, reader.warnings]
    end
  end

  def test_side_files_of_the_wrong_type_leave_every_session_listed
    # Only its projects.json says where Crush's databases are, so damage to that is reported instead.
    use_samples(CURRENT.grep_v(/crush/))
    write(".claude/settings.json", "{}")
    clean = Sessions.list(env:).map(&:uid).sort
    ["[1]", '"text"', "null", "", '{"projects":7,"info":[],"cleanupPeriodDays":{},"createdAtMs":1e300}'].each do |text|
      rewrite("{settings,projects,summary,meta,workspace}.json") { text }
      assert_equal clean, Sessions.list(env:).map(&:uid).sort
      assert_equal [0, 0], [cli("list", "--json").status, cli("where").status]
    end
  end
end
