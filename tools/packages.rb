# frozen_string_literal: true

require "fileutils"
require "rubygems/package"
require "tmpdir"
require_relative "development_build"

# The two kinds of gem.
module Packages
  ROOT = File.expand_path("..", __dir__)
  # A precompiled gem has a library for each.
  RUBIES = %w[3.2 3.3 3.4 4.0].freeze
  LICENSES = "LICENSE-THIRD-PARTY"

  module_function

  def source = Gem::Specification.load(File.join(ROOT, "agent_sessions.gemspec")).dup

  def native
    source.tap do |spec|
      libraries = RUBIES.map { |minor| DevelopmentBuild.library(minor).delete_prefix("#{ROOT}/") }
      spec.extensions = []
      spec.files = spec.files.grep_v(%r{\A(ext/|Cargo\.)}) + libraries + [LICENSES]
      spec.platform = platform
      # A later Ruby falls back on the source gem.
      spec.required_ruby_version = [">= #{RUBIES.first}", "< #{RUBIES.last.succ}.dev"]
    end
  end

  # A bare "linux" would be installed on musl too, and "darwin-24" on no other release of macOS.
  def platform
    local = Gem::Platform.local
    version = { "linux" => local.version || "gnu", "darwin" => nil }.fetch(local.os, local.version)
    Gem::Platform.new([RUBY_PLATFORM[/(x86_64|arm64)(?=-darwin)/] || local.cpu, local.os, version])
  end

  def path(spec) = File.join(ROOT, "pkg", spec.file_name)

  # @param generated [Hash{String => String}] the contents of the files that are not in the checkout
  def build(spec, generated = {})
    FileUtils.mkdir_p(File.dirname(path(spec)))
    Dir.mktmpdir("gem") do |stage|
      spec.files.each do |name|
        staged = File.join(stage, name)
        FileUtils.mkdir_p(File.dirname(staged))
        generated.key?(name) ? File.binwrite(staged, generated[name]) : FileUtils.cp(File.join(ROOT, name), staged)
      end
      Dir.chdir(stage) { Gem::Package.build(spec, false, false, path(spec)) }
    end
  end
end
