# frozen_string_literal: true

require "tmpdir"
require_relative "cargo_build"

# RubyGems runs this file and then `make install`, which runs it again with the folder to install in.
begin
  if (folder = ARGV.first&.[](/\A--install=(.+)/, 1))
    # Cargo's intermediate files are a hundred times the size of the library, so they are not kept.
    Dir.mktmpdir("target", Dir.pwd) do |scratch|
      CargoBuild.install(folder, "CARGO_TARGET_DIR" => ENV.fetch("CARGO_TARGET_DIR", scratch))
    end
  else
    CargoBuild.check_rust
    File.write("Makefile", <<~MAKE)
      sitearchdir = #{RbConfig::CONFIG["sitearchdir"]}

      .PHONY: all clean install
      all clean:
      install:
      \t"#{RbConfig.ruby}" "#{File.expand_path(__FILE__)}" "--install=$(sitearchdir)/agent/sessions"
    MAKE
  end
rescue CargoBuild::Failure => e
  abort "\n#{e.message}"
end
