# frozen_string_literal: true

require_relative "../ext/agent_sessions/cargo_build"
require_relative "toolchain"

# The extension as a checkout loads it: in a folder of lib/ named for Ruby's minor version.
module DevelopmentBuild
  module_function

  def folder(minor = RUBY_VERSION[/\d+\.\d+/]) = File.expand_path("../lib/agent/sessions/#{minor}", __dir__)
  def library(minor) = File.join(folder(minor), CargoBuild::LIBRARY)

  # Only a build can tell whether the machine's libclang will do, so one is fetched after a failure.
  def compile(fetch_libclang: false)
    CargoBuild.install(folder, Toolchain.libclang_env)
  rescue CargoBuild::Failure => e
    abort "\n#{e.message}" unless fetch_libclang && e.is_a?(CargoBuild::NoLibclang)
    warn "\nThis machine has no libclang that can read Ruby's headers."
    Toolchain.fetch_libclang ? compile : abort("\n#{e.message}")
  end
end
