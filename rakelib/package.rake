# frozen_string_literal: true

require_relative "../tools/crate_licenses"
require_relative "../tools/packages"

desc "Build the source gem in pkg/"
task(:build) { Packages.build(Packages.source) }

desc "Build the precompiled gem for this platform in pkg/, fetching the Rubies it needs"
task native: %w[native:compile native:package]

namespace :native do
  desc "Build the extension for Ruby #{Packages::RUBIES.join(", ")}"
  task :compile do
    Packages::RUBIES.each do |minor|
      sh Toolchain::WITHOUT_GEMS, Toolchain.ruby(minor), "-r./tools/development_build", "-e", "DevelopmentBuild.compile"
    end
  end

  desc "Pack the extensions that are already built into the precompiled gem"
  task(:package) { Packages.build(Packages.native, Packages::LICENSES => CrateLicenses.text) }
end

# Each installs a gem outside the checkout and runs it.
namespace :verify do
  { source: "the source gem in pkg/", native: "the precompiled gem in pkg/ on each Ruby",
    git: "from a clone named in a Gemfile" }.each do |route, what|
    desc "Install #{what}, and use it"
    task(route) { ruby "test/install/#{route}.rb" }
  end
end
