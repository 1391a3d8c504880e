# frozen_string_literal: true

require "fileutils"
require "json"
require "open3"
require "rbconfig"

# Compiles the extension with Cargo, for the Ruby that is running.
module CargoBuild
  # The message says what to do about it.
  class Failure < StandardError; end

  # libclang is missing, or too old for Ruby's headers.
  class NoLibclang < Failure; end

  WORKSPACE = File.expand_path("../../Cargo.toml", __dir__)
  LIBRARY = "agent_sessions.#{RbConfig::CONFIG["DLEXT"]}".freeze
  OLDEST_RUST = File.read(WORKSPACE)[/^rust-version = "(.+)"/, 1]
  LIBCLANG_TROUBLE = /Unable to find libclang|'std\w+\.h' file not found/

  RUST_ADVICE = <<~TEXT.freeze
    Building agent_sessions needs Rust #{OLDEST_RUST} or later, with `cargo` on the PATH.
    Install it from https://rustup.rs or with your package manager.
  TEXT

  LIBCLANG_ADVICE = <<~TEXT
    Building agent_sessions needs libclang (version 18 or later for Ruby 4.0).
      Debian, Ubuntu   apt install libclang-19-dev
      Fedora           dnf install clang-devel
      Alpine           apk add clang-dev
      macOS            xcode-select --install
      Windows          ridk exec pacman -S mingw-w64-ucrt-x86_64-clang
    If it is installed already, set LIBCLANG_PATH to the folder that holds it.
  TEXT

  class << self
    # @raise [Failure] unless a recent enough Cargo can be run
    def check_rust
      found = about_cargo[/\Acargo (\d+\.\d+)/, 1]
      raise Failure, RUST_ADVICE unless found && Gem::Version.new(found) >= Gem::Version.new(OLDEST_RUST)
    end

    # Builds the library and puts it in +folder+.
    def install(folder, env = {})
      check_rust
      built = compile(env)
      installed = File.join(folder, LIBRARY)
      return if File.exist?(installed) && FileUtils.identical?(built, installed)

      # Writing over the library would crash any process that has it loaded.
      FileUtils.mkdir_p(folder)
      FileUtils.install(built, "#{installed}.#{Process.pid}", mode: 0o755)
      File.rename("#{installed}.#{Process.pid}", installed)
    end

    # @return [Array<String>] what the linker needs on +platform+, which is written as +RUBY_PLATFORM+ is
    def link_flags(platform = RUBY_PLATFORM)
      return [] unless platform.include?("darwin")

      # Ruby's symbols come from the process that loads the library. On Windows, rb-sys links Ruby's DLL instead.
      ["-Clink-arg=-Wl,-undefined,dynamic_lookup", "-Clink-arg=-Wl,-install_name,agent_sessions.bundle"]
    end

    private

    def cargo = ENV.fetch("CARGO", "cargo")
    def macos? = RUBY_PLATFORM.include?("darwin")

    def about_cargo
      Open3.capture2e(cargo, "--version", "--verbose").first[/^cargo .*/m].to_s
    rescue SystemCallError
      ""
    end

    def compile(env)
      Open3.popen3(cargo_env.merge(env), *command) do |_input, events, progress, process|
        log = Thread.new { progress.each_line.map { |line| line.scrub.tap { $stderr.write(line) } }.join }
        built = library_in(events.binmode.read)
        raise failure(log.value) unless log.join && process.value.success?

        built
      end
    end

    def command
      [cargo, "rustc", "--release", "--locked", "--lib", "--manifest-path", File.join(__dir__, "Cargo.toml"),
       "--message-format", "json-render-diagnostics", *target, "--", *link_flags]
    end

    def cargo_env
      # To count its memory, SQLite would take one lock for every allocation of every thread.
      env = { "RUBY" => RbConfig.ruby, "LIBSQLITE3_FLAGS" => "-DSQLITE_DEFAULT_MEMSTATUS=0" }
      # Cargo.toml says why macOS is left out.
      env["CARGO_PROFILE_RELEASE_STRIP"] = ENV.fetch("CARGO_PROFILE_RELEASE_STRIP", "symbols") unless macos?
      # A static C runtime can neither make a shared library nor let bindgen load libclang.
      env["RUSTFLAGS"] = "#{ENV.fetch("RUSTFLAGS", "")} -C target-feature=-crt-static" if RUBY_PLATFORM.include?("musl")
      env
    end

    # Rust's default is MSVC where Ruby is MinGW, and may be Arm where Ruby runs under Rosetta.
    def target
      triple = case RUBY_PLATFORM
               when /\Ax64-mingw/ then "x86_64-pc-windows-gnu"
               when /\Aaarch64-mingw/ then "aarch64-pc-windows-gnullvm"
               when /\Ax86_64-darwin/ then "x86_64-apple-darwin"
               when /\Aarm64-darwin/ then "aarch64-apple-darwin"
               end
      triple && triple != about_cargo[/^host: (\S+)/, 1] ? ["--target", triple] : []
    end

    def library_in(events)
      files = events.lines.grep(/\A\{.*"cdylib"/).flat_map { |event| JSON.parse(event).fetch("filenames", []) }
      files.grep(/agent_sessions\.(so|dylib|dll)\z/).last
    end

    def failure(log)
      log.match?(LIBCLANG_TROUBLE) ? NoLibclang.new(LIBCLANG_ADVICE) : Failure.new("Cargo could not build #{LIBRARY}.")
    end
  end
end
