# frozen_string_literal: true

require "digest"
require_relative "homes"

# All that the library says about a store, to compare before and after damage.
module Observations
  # The samples that have such files: each agent's newest with logs, and all those with documents or databases.
  # A truth's `line_damage` overrides the first choice.
  LINE_SAMPLES = Homes::SAMPLES.select do |sample|
    JSON.load_file(File.join(Homes::FIXTURES, sample, "truth.json")).fetch("line_damage") do
      Homes::CURRENT.include?(sample) && Homes.sample_files(sample).any?(/(?<!history)\.jsonl\z/)
    end
  end.freeze
  DOCUMENT_SAMPLES = Homes::SAMPLES.select { |sample| Homes.formats(sample) == [:json] } - LINE_SAMPLES
  DATABASE_SAMPLES = Homes::SAMPLES.select { |sample| Homes.formats(sample).include?(:sqlite) }.freeze

  Seen = Data.define(:listed, :messages, :usages, :total, :matches, :warnings, :troubles) do
    def content = to_h.except(:warnings, :troubles)
  end

  # Defines a test for each sample, which runs in a copy of its home and is given its agent.
  module Each
    def each_sample(samples, name, &body)
      samples.each do |sample|
        define_method("test_#{name} in #{sample}") do
          use_samples(sample)
          instance_exec(File.dirname(sample).to_sym, &body)
        end
      end
    end
  end

  def self.included(test) = test.extend(Each)

  def observe(agent)
    selection = Agent::Sessions.list(agent:, env:)
    listed = selection.sort_by(&:id)
    readers = with_subagents(listed)
    report = Agent::Sessions.usage(agent:, env:)
    troubles = report.troubles.warnings.dup
    found = Agent::Sessions.search("e", agent:, env:, on_trouble: ->(met) { troubles.concat(met.warnings) })
    Seen.new(listed: listed.map { |session| [session.id, session.project_path, session.title] },
             messages: readers.flat_map(&:messages).map { |message| [message.role, message.parts, message.raw] },
             usages: readers.map(&:usage), total: report.total, matches: found.map(&:excerpt).to_a.sort,
             warnings: readers.flat_map(&:warnings), troubles: troubles + selection.problems.map(&:message))
  end

  def with_subagents(sessions) = sessions.map { Agent::Sessions.read(_1) }.flat_map { |own| [own, *own.subagents] }

  def files(pattern = "*")
    names = Dir.glob("**/#{pattern}", File::FNM_DOTMATCH, base: home)
    names.map { |name| path(name) }.select { |file| File.file?(file) }
  end

  # The files keep their times. Those order the sessions, and with them the last digit of a sum of costs.
  def rewrite(pattern)
    files(pattern).each do |file|
      modified = File.mtime(file)
      File.binwrite(file, yield(File.binread(file)))
      File.utime(modified, modified, file)
    end
  end

  def after(agent, pattern, &)
    clean = observe(agent)
    refute_empty clean.messages
    assert_empty clean.warnings + clean.troubles
    refute_empty rewrite(pattern, &)
    [clean, observe(agent)]
  end

  # Nothing is lost, and there is a +warning+ or none at all.
  def assert_survives(agent, pattern, warning: nil, &edit)
    clean, damaged = after(agent, pattern, &edit)
    clean.content.each { |aspect, expected| assert_equal [aspect, expected], [aspect, damaged.public_send(aspect)] }
    return assert_empty(damaged.warnings + damaged.troubles) unless warning

    assert_match warning, damaged.warnings.join("\n")
    assert_match warning, damaged.troubles.join("\n")
  end

  def snapshot
    Dir.glob("**/*", File::FNM_DOTMATCH, base: home).to_h do |name|
      [name, File.file?(path(name)) && [Digest::SHA256.file(path(name)).hexdigest, File.mtime(path(name))]]
    end
  end

  def texts(reader) = reader.messages.map(&:text)

  # The block's value, from a child process. As root, the child gives up its rights if +unprivileged+.
  def in_child(unprivileged: false)
    IO.pipe do |from, to|
      child = fork do
        Process::UID.change_privilege(65_534) if unprivileged && Process.uid.zero?
        to.write(JSON.generate([yield]))
      rescue StandardError, Minitest::Assertion => e
        to.write(JSON.generate([e.full_message]))
      ensure
        exit!
      end
      to.close
      from.wait_readable(PATIENCE) ? JSON.parse(from.read).first : flunk("the child hangs")
    ensure
      Process.kill(:KILL, child)
      Process.wait(child)
    end
  end
end
