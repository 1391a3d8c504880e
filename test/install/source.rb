# frozen_string_literal: true

require_relative "install_case"

class SourceGemTest < InstallCase
  def test_installs_and_works
    reuse_compiled_dependencies
    succeed(*gem_install(Packages.source), with: build_env)

    assert_lists_and_reads
  end

  def test_holds_what_cargo_needs_and_nothing_built
    files = Gem::Package.new(Packages.path(Packages.source)).contents

    assert_empty %w[Cargo.toml Cargo.lock LICENSE llm.txt sig/agent/sessions.rbs] - files
    assert_empty files.grep(%r{\.(so|bundle)\z|(\A|/)(target|fixtures|tests?|tools)/}).grep_v(%r{/src/|/mcp/})
  end

  def test_says_to_install_rust
    out, err, status = capture(*gem_install(Packages.source), with: { "CARGO" => File.join(scratch, "cargo") })

    refute_predicate status, :success?
    assert_includes out + err, CargoBuild::RUST_ADVICE
  end

  def test_says_to_install_libclang
    reuse_compiled_dependencies
    cargo_clean("rb-sys")
    out, err, status = capture(*gem_install(Packages.source), with: build_env.merge("LIBCLANG_PATH" => home))

    refute_predicate status, :success?
    assert_includes out + err, CargoBuild::LIBCLANG_ADVICE
  end
end
