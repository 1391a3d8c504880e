# frozen_string_literal: true

# Fills a test's home.
module Homes
  ROOT = File.expand_path("../..", __dir__)
  FIXTURES = File.join(ROOT, "fixtures")
  # Such as "claude/2.1.358".
  SAMPLES = Dir.glob("*/*/truth.json", base: FIXTURES).map { |path| File.dirname(path) }.freeze
  # The newest sample of each agent. Their files do not overlap.
  CURRENT = SAMPLES.grep_v(/-then-/).group_by { |sample| File.dirname(sample) }.values
                   .map { |samples| samples.max_by { |sample| sample.scan(/\d+/).map(&:to_i) } }.freeze
  MACOS = RUBY_PLATFORM.include?("darwin")
  # Where the samples have each desktop application's folder, and its name on macOS and Windows.
  APPLICATIONS = { ".config/Cursor" => "Cursor", ".config/Code" => "Code", ".local/share/zed" => "Zed" }.freeze

  # Where this system has an application's folder, given its place on Linux.
  def self.application(folder)
    name = APPLICATIONS.fetch(folder) { File.basename(folder) }
    return "AppData/#{name == "Zed" ? "Local" : "Roaming"}/#{name}" if Gem.win_platform?

    MACOS ? "Library/Application Support/#{name}" : folder
  end

  CURSOR_IDE = application(".config/Cursor").freeze

  def self.sample_files(sample) = Dir.glob("**/*", File::FNM_DOTMATCH, base: File.join(FIXTURES, sample, "home"))

  # How a sample's sessions are stored. It is listed from a copy, since reading a database may touch its side files.
  def self.formats(sample)
    (@formats ||= {})[sample] ||= Class.new { include Homes }.new.then do |copy|
      copy.use_samples(sample)
      Agent::Sessions.sessions(File.dirname(sample).to_sym, env: copy.env).map(&:format).to_a.uniq
    ensure
      FileUtils.rm_rf(copy.home)
    end
  end

  def home = @home ||= File.realpath(Dir.mktmpdir("home"))
  def env = @env ||= { "HOME" => home }
  def path(name) = File.join(home, name)

  def use_samples(*samples)
    used_samples.concat(samples.flatten)
    samples.flatten.each { |sample| FileUtils.cp_r(File.join(FIXTURES, sample, "home/."), home) }
    APPLICATIONS.each_key { |folder| move_into(folder, Homes.application(folder)) } if MACOS || Gem.win_platform?
  end

  def used_samples = @used_samples ||= []

  # The destination may exist, since several agents keep sessions in one editor's folder.
  def move_into(from, to)
    return unless File.exist?(path(from))

    FileUtils.mkdir_p(path(to))
    FileUtils.cp_r(path("#{from}/."), path(to))
    FileUtils.rm_r(path(from))
  end

  def truth(sample) = JSON.parse(File.read(File.join(FIXTURES, sample, "truth.json"), encoding: "UTF-8"))

  def write(name, bytes)
    FileUtils.mkdir_p(File.dirname(path(name)))
    File.binwrite(path(name), bytes)
    path(name)
  end

  def write_json(name, value) = write(name, JSON.pretty_generate(value))

  # A String stands for itself; anything else becomes a line of JSON.
  def write_lines(name, records)
    write(name, records.map { |record| record.is_a?(String) ? record.b : "#{JSON.generate(record)}\n".b }.join)
  end
end
