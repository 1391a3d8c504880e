# frozen_string_literal: true

require "digest"

# Folders beside a test's home, for archives and further homes.
module Archives
  def teardown
    FileUtils.rm_rf(@outside) if @outside
    super
  end

  def outside(name) = File.join(@outside ||= File.realpath(Dir.mktmpdir("outside")), name)
  def vault = outside("vault")
  def archive(dir = vault, **options) = Agent::Sessions.archive(dir, env:, **options)
  def empty_home = FileUtils.rm_rf(Dir.children(home).map { |name| path(name) })

  # Makes what the test's home has into another home, and leaves it empty.
  def move_home(name)
    FileUtils.mv(home, outside(name))
    FileUtils.mkdir_p(home)
    outside(name)
  end

  # Each file's digest and time, without the archive's own bookkeeping.
  def contents_of(dir)
    names = Dir.glob("**/*", File::FNM_DOTMATCH, base: dir).grep_v(%r{\A\.agent-sessions/(stamps|drafts|lock|version)})
    names.select { |name| File.file?(File.join(dir, name)) }.to_h do |name|
      [name, [Digest::SHA256.file(File.join(dir, name)).hexdigest, File.mtime(File.join(dir, name))]]
    end
  end

  def bytes_in(dir) = contents_of(dir).keys.map { |name| File.binread(File.join(dir, name)) }.join

  def said(id = "s1", **options) = Agent::Sessions.read(id, env:, **options).messages.map(&:text)
end
