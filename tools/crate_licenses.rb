# frozen_string_literal: true

require "json"

# The licences of the crates that are linked into the library on this platform.
module CrateLicenses
  ROOT = File.expand_path("..", __dir__)
  FILE_NAME = /\A([\w.]+-)?((un)?licen[sc]e|copying|copyright|notice)(?!.*\.(rs|py|toml)\z)/i
  PREAMBLE = <<~TEXT
    The compiled libraries in this gem contain the Rust standard library (MIT OR Apache-2.0,
    copyright The Rust Project Contributors), SQLite (public domain) and the crates below.
  TEXT

  class << self
    # Crates that ship the same text share one copy of it.
    def text
      crates = linked_crates
      users = Hash.new { |known, license| known[license] = [] }
      crates.each { |crate| texts_for(crate, crates).each { |license| users[license] << crate["name"] } }
      index = crates.map { |crate| "#{crate["name"]} #{crate["version"]}: #{crate["license"]}" }
      sections = users.map { |license, names| "#{"=" * 80}\n#{names.uniq.join(", ")}\n\n#{license}\n" }
      [PREAMBLE, *index, "", *sections].join("\n")
    end

    private

    def cargo(*arguments)
      output = IO.popen(["cargo", *arguments, "--locked"], chdir: ROOT, encoding: "UTF-8", &:read)
      Process.last_status.success? ? output : abort("cargo #{arguments.first} failed.")
    end

    def linked_crates
      tree = cargo("tree", "-p", "agent_sessions", "--edges", "normal,no-proc-macro", "--prefix", "none")
      linked = tree.scan(/^(\S+) v(\S+)/)
      JSON.parse(cargo("metadata", "--format-version", "1"))["packages"].select do |crate|
        crate["source"] && linked.include?(crate.values_at("name", "version"))
      end
    end

    # A crate that ships no licence file has that of another crate from its repository.
    def texts_for(crate, crates)
      siblings = crates.select { |other| other["repository"] && other["repository"] == crate["repository"] }
      texts = [crate, *siblings].map { |source| texts_of(source) }.find(&:any?)
      texts || abort("#{crate["name"]} has no licence file.")
    end

    # One level down are the licences of bundled C libraries.
    def texts_of(crate)
      folder = File.dirname(crate["manifest_path"])
      paths = Dir.glob("{*,*/*}", base: folder).select { |name| File.basename(name).match?(FILE_NAME) }
      files = paths.map { |name| File.join(folder, name) }.select { |path| File.file?(path) }
      files.map { |path| File.read(path, encoding: "UTF-8").scrub.strip }
    end
  end
end
