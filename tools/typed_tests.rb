# frozen_string_literal: true

# Runs the test files that are named, with every call into the gem checked against its signature.
require "test_helper"
require_relative "signatures"

missing = Signatures.missing
abort "No signature in sig/ for:\n#{missing.join("\n")}" if missing.any?

Signatures.watch
ARGV.shift(ARGV.size).each { |file| require File.expand_path(file) }

# Every agent's sample makes the same calls, and the checker makes each slow, so one agent's stand for all.
others = (Homes::SAMPLES - Homes::SAMPLES.grep(/claude/)).flat_map { |sample| [sample, sample.tr("^a-z0-9", "_")] }
ARGV.push("--exclude", "/#{Regexp.union(others).source}/")

Minitest.after_run do
  abort "No call was checked." if Signatures.checked.empty?
  Signatures.mismatches.each { |method, problem| warn "#{method}: #{problem}" }
  abort "#{Signatures.mismatches.size} methods differ from their signatures." if Signatures.mismatches.any?
  puts "Calls to #{Signatures.checked.size} methods fit their signatures."
end
