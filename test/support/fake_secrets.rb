# frozen_string_literal: true

# Makes secrets at run time, so that none is committed.
module FakeSecrets
  # +text+ is the secret with whatever has to stand around it.
  Fake = Data.define(:kind, :text, :secret)

  SHAPES = File.readlines(File.expand_path("../../fixtures/secret_shapes.txt", __dir__), chomp: true, encoding: "UTF-8")
               .grep_v(/\A#/).map { |line| line.split(" ", 2) }.freeze
  DIGITS = [*"0".."9"].freeze
  ALPHANUMERIC = [*"a".."z", *"A".."Z", *DIGITS].freeze
  ALPHABETS = { "a" => ALPHANUMERIC, "u" => ALPHANUMERIC + %w[- _], "b" => ALPHANUMERIC + %w[+ /], "d" => DIGITS,
                "h" => [*"a".."f", *DIGITS], "l" => [*"a".."z", *DIGITS], "C" => [*"A".."Z", *DIGITS] }.freeze

  def fill(shape)
    @fake_random ||= Random.new(1)
    shape.gsub(/\{[aubdhlC]\d+\}/) do |field|
      Array.new(field[/\d+/].to_i) { ALPHABETS.fetch(field[1]).sample(random: @fake_random) }.join
    end
  end

  def fake_token = fill("ghp_{a36}")

  def fakes_of_every_kind
    fakes = SHAPES.map { |kind, shape| fill(shape).then { Fake.new(kind, _1.delete("«»"), _1[/«(.*)»/, 1] || _1) } }
    first, last = %w[BEGIN END].map { |edge| "-----#{edge} OPENSSH PRIVATE KEY-----" }
    lines = Array.new(4) { fill("{a70}") }
    fakes << Fake.new("private-key", [first, *lines, last].join("\n"), lines[2])
  end
end
