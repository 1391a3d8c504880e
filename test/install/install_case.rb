# frozen_string_literal: true

require "json"
require "minitest/autorun"
require "open3"
require_relative "../../tools/packages"
require_relative "../support/homes"

# Installs the gem in a scratch folder, and uses it there on a sample home.
class InstallCase < Minitest::Test
  include Homes

  SAMPLE = "claude/2.1.358"
  SYSTEM_VARIABLES = /\A(PATH|PATHEXT|SYSTEMROOT|COMSPEC|TEMP|TMP|TMPDIR|LANG)\z/i
  BUILD_VARIABLES = /\A(CARGO|RUST|LIBCLANG_PATH|CLANG_PATH|BINDGEN|SOURCE_DATE_EPOCH|SDKROOT|SSL_CERT|\w+_PROXY)/i
  READ = <<~RUBY
    require "agent_sessions"
    prompts = Agent::Sessions.read(Agent::Sessions.find(ARGV.first)).each_message.filter_map(&:prompt)
    puts JSON.generate(prompts:, library: $LOADED_FEATURES.grep(/agent_sessions\\.(so|bundle)\\z/).first)
  RUBY

  def setup = use_samples(SAMPLE)
  def teardown = FileUtils.rm_rf([@home, @scratch].compact)

  private

  def scratch = @scratch ||= File.realpath(Dir.mktmpdir("install"))
  def gem_home = File.join(scratch, "gems")
  def ruby = @ruby || RbConfig.ruby
  def ruby_tool(name) = [ruby, File.join(File.dirname(ruby), name)]
  def search_path = [File.dirname(ruby), *ENV.fetch("PATH").split(File::PATH_SEPARATOR)]

  def capture(*command, with: {})
    variables = ENV.select { |name, _| name.match?(SYSTEM_VARIABLES) }
                   .merge(env, "GEM_HOME" => gem_home, "PATH" => search_path.join(File::PATH_SEPARATOR))
    Open3.capture3(variables.merge(with), *command, chdir: scratch, unsetenv_others: true)
  end

  def succeed(*command, with: {})
    out, err, status = capture(*command, with:)
    assert_predicate status, :success?, "#{command.join(" ")}\n#{out}#{err}"
    out.force_encoding(Encoding::UTF_8)
  end

  def gem_install(spec)
    [*ruby_tool("gem"), "install", "--local", "--no-document", "--install-dir", gem_home,
     "--bindir", File.join(gem_home, "bin"), Packages.path(spec)]
  end

  # HOME is the sample home, so Rust's own folders have to be named.
  def build_env
    { "CARGO_HOME" => File.expand_path("~/.cargo"), "RUSTUP_HOME" => File.expand_path("~/.rustup") }
      .merge(ENV.select { |name, _| name.match?(BUILD_VARIABLES) }, Toolchain.libclang_env,
             "CARGO_TARGET_DIR" => File.join(scratch, "target"))
  end

  # Other people's crates need not be compiled again. Ours are, from what was installed, and the core
  # without the optimising that would take most of the time.
  def reuse_compiled_dependencies
    compiled = File.join(ENV.fetch("CARGO_TARGET_DIR") { File.join(ROOT, "target") }, "release")
    return unless File.directory?(compiled)

    FileUtils.mkdir_p(target = build_env["CARGO_TARGET_DIR"])
    FileUtils.cp_r(compiled, target, preserve: true)
    FileUtils.mkdir_p(settings = File.join(scratch, ".cargo"))
    File.write(File.join(settings, "config.toml"), "[profile.release.package.agent_sessions_core]\nopt-level = 0\n")
    cargo_clean("agent_sessions", "agent_sessions_core")
    assert_empty Dir.glob("release/**/*agent_sessions*.{so,dylib,dll,rlib}", base: target)
  end

  def cargo_clean(*crates)
    succeed("cargo", "clean", "--release", "--locked", "--manifest-path", File.join(ROOT, "Cargo.toml"),
            *crates.flat_map { |crate| ["-p", crate] }, with: build_env)
  end

  # @return [String] the path of the library that was loaded
  def assert_lists_and_reads(command: [ruby, File.join(gem_home, "bin/agent-sessions")], interpreter: [ruby])
    expected = truth(SAMPLE).fetch("sessions")
    listed = JSON.parse(succeed(*command, "list", "--json"))
    assert_equal expected.map { _1.fetch("id") }.sort, listed.map { _1.fetch("id") }.sort

    File.write(File.join(scratch, "read.rb"), READ)
    read = JSON.parse(succeed(*interpreter, "read.rb", expected.first.fetch("id")))
    assert_includes read["prompts"], expected.first.fetch("user_texts").first
    assert_operator read["library"], :start_with?, scratch
    read["library"]
  end
end
