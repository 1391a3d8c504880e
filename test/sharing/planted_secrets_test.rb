# frozen_string_literal: true

require "test_helper"

# Plants secrets in each agent's own sample, in place of what was really said there.
class PlantedSecretsTest < HomeTest
  include Databases
  include FakeSecrets

  PLANTED = (CURRENT + %w[opencode/1.19.5 opencode/1.1.65 gemini/0.21.3 openclaw/2026.6.11]).freeze
  PLACES = { prompt: %i[user text], reply: %i[assistant text], call: [nil, :tool_use],
             result: [nil, :tool_result] }.freeze
  ORIGINS = { prompt: :typed, reply: :assistant, call: :tool, result: :tool }.freeze

  SAMPLES.each do |sample|
    define_method("test_#{sample}_has_no_secret_of_its_own") do
      use_samples(sample)
      assert_equal [0, "no secrets found\n"], cli("secrets").to_h.values_at(:status, :err)
      Sessions.list(env:).each do |session|
        report = Sessions.export(session, to: StringIO.new, thinking: true, context: true, subagents: true, env:)
        assert_empty report.redactions
      end
    end
  end

  PLANTED.product(PLACES.keys) do |sample, place|
    define_method("test_every_kind_in_a_#{place}_of_#{sample}") do
      use_samples(sample)
      unpack
      fakes = fakes_of_every_kind
      session, words = words_in(place, /[a-z][a-zA-Z .]{4,}[a-z]/)
      replace_everywhere(words, "\n#{fakes.map(&:text).join("\n")}\n")
      assert_hidden_and_reported(session, fakes)
    end
  end

  CURRENT.product(%i[prompt reply]) do |sample, place|
    define_method("test_tells_who_wrote_a_#{place}_of_#{sample}") do
      use_samples(sample)
      unpack
      _, words = words_in(place, /[a-zA-Z][a-zA-Z .]{14}/)
      planted = " PASS=#{fill("{a4}{d2}{a2}")} "
      files.each { |file| File.binwrite(file, File.binread(file).gsub(words, planted)) }
      assert_equal [ORIGINS.fetch(place)], Sessions.secrets(env:).map(&:origin)
    end
  end

  private

  def files = Dir.glob("**/*", File::FNM_DOTMATCH, base: home).map { path(_1) }.select { File.file?(_1) }

  # A session, and words that it has in the given place and in no other.
  def words_in(place, pattern)
    texts = Sessions.list(env:).to_h { |session| [session, texts_by_place(session)] }
    elsewhere = texts.values.flat_map { |places| places.except(place).values }.join("\n")
    found = texts.flat_map { |session, places| [session].product(places[place].join("\n").scan(pattern)) }
    stored = files.map { File.binread(_1) }.join
    # A database page can end in the middle of any words.
    found.select! { |_, words| stored.include?(words) }
    found.find { |_, words| !elsewhere.include?(words) } || found.first || flunk("no #{place} in the sample")
  end

  def texts_by_place(session)
    messages = Sessions.read(session).messages
    PLACES.to_h do |place, (role, type)|
      next [place, messages.filter_map(&:prompt)] if place == :prompt

      parts = messages.select { |message| role.nil? || message.role == role }.flat_map(&:parts)
      [place, parts.select { |part| part.type == type }.map { |part| part.text.to_s.gsub(/"\w+":|\\u\h{4}|\\./, "\n") }]
    end
  end

  # Within the strings of each JSON file or cell, and of any JSON inside those.
  def replace_everywhere(words, text)
    files.grep(/\.(db|vscdb|sqlite)\z/).each do |file|
      rewrite_cells(file) { |cell| replace_in_cell(cell, words, text) }
    end
    files.each do |file|
      next unless file.end_with?(".json", ".jsonl", ".txt")

      content = File.read(file, encoding: "UTF-8")
      File.write(file, file.end_with?(".txt") ? content.gsub(words) { text } : replace_in_json(content, words, text))
    end
  end

  # A cell may also be a plain text. One with control characters is in some binary form.
  def replace_in_cell(cell, words, text)
    return replace_in_json(cell, words, text) if cell.start_with?('{"', '[{"')

    cell.match?(/[\x00-\x08]/) ? cell : cell.gsub(words) { text }
  end

  def replace_in_json(json, words, text)
    json.gsub(/"(?:[^"\\]++|\\.)*+"/) do |literal|
      next literal unless literal.include?(words)

      string = JSON.parse(literal)
      JSON.generate(string.start_with?('{"') ? replace_in_json(string, words, text) : string.gsub(words) { text })
    end
  end

  def assert_hidden_and_reported(session, fakes)
    assert_includes Sessions.export(session, redact: false, env:), fakes.first.secret
    Sessions::Export::FORMATS.each do |format|
      document = Sessions.export(session, format:, thinking: true, context: true, subagents: true, env:)
      assert_empty fakes.select { |fake| document.include?(fake.secret) }, format
      assert_includes document, "[REDACTED:#{fakes.last.kind}:1]"
    end
    run = cli("secrets", "--json")
    assert_equal [1, fakes.map(&:kind).sort], [run.status, run.json.map { |row| row["kind"] }.sort]
    printed = run.out + cli("secrets").out
    assert_empty(fakes.select { |fake| printed.include?(fake.secret) })
  end
end
