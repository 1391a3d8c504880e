# frozen_string_literal: true

# The programs that are fetched from conda-forge when a machine lacks them.
module Toolchain
  ROOT = ENV.fetch("AGENT_SESSIONS_TOOLCHAIN") { File.expand_path("../.toolchain", __dir__) }
  # Ruby 4.0 includes <stdckdint.h>, which came with version 18.
  CLANG = 19
  # Keeps another Ruby away from this one's gems and bundle.
  WITHOUT_GEMS = %w[GEM_HOME GEM_PATH RUBYLIB RUBYOPT BUNDLE_GEMFILE BUNDLER_SETUP].to_h { |name| [name, nil] }.freeze

  module_function

  # @return [String, nil] the folder that holds the packages, or nil if they cannot be had
  def fetch(name, *packages)
    prefix = IO.popen([File.join(__dir__, "fetch"), name, *packages], &:read).chomp
    prefix unless prefix.empty?
  end

  # @return [String] the path of a Ruby of that minor version
  def ruby(minor)
    return RbConfig.ruby if RUBY_VERSION.start_with?("#{minor}.")

    File.join(fetch("ruby-#{minor}", "ruby=#{minor}") || abort("Ruby #{minor} could not be fetched."), "bin/ruby")
  end

  def fetch_libclang = fetch("libclang", "libclang=#{CLANG}", "clang-#{CLANG}")

  # @return [String] the path of a C compiler that can compile for any system
  def clang = File.join(fetch_libclang || abort("clang could not be fetched."), "bin/clang-#{CLANG}")

  # Points bindgen at the fetched libclang, if there is one. It is fetched where the machine's own would not do,
  # and for the macOS link.
  def libclang_env
    prefix = File.join(ROOT, "libclang")
    return {} unless File.exist?(File.join(prefix, ".fetched"))

    { "LIBCLANG_PATH" => File.join(prefix, "lib"), "CLANG_PATH" => File.join(prefix, "bin/clang-#{CLANG}") }
  end
end
