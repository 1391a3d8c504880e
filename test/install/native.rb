# frozen_string_literal: true

require_relative "install_case"

class NativeGemTest < InstallCase
  SYSTEM_LIBRARY = /\A(lib(c|m|dl|rt|pthread|gcc_s)\.|ld-(linux|musl))/
  NETWORK = /\A(socket|socketpair|connect|bind|listen|accept4?|getaddrinfo|gethostbyname\w*|send(to|msg)?)\z/

  # Where conda-forge's Rubies cannot be had, RUBIES names those to try.
  ENV.fetch("RUBIES", Packages::RUBIES.join(" ")).split.each do |minor|
    define_method("test_works_without_rust_on_ruby_#{minor}") do
      @ruby = Toolchain.ruby(minor)
      assert_raises(Errno::ENOENT) { capture("cargo", "--version") }
      succeed(*gem_install(Packages.native))

      assert_match(%r{/sessions/#{Regexp.escape(minor)}/agent_sessions\.\w+\z}, assert_lists_and_reads)
    end
  end

  def test_has_the_licences_and_no_rust_source
    assert_empty unpacked("{ext,Cargo.*}")
    licences = File.read(unpacked(Packages::LICENSES).first, encoding: "UTF-8")
    ["magnus ", "rusqlite ", "Zstandard", "Permission is hereby granted"].each { assert_includes licences, _1 }
  end

  def test_libraries_depend_on_nothing_from_the_build_machine
    each_elf("--dynamic") do |dynamic|
      refute_match(/RPATH|RUNPATH/, dynamic)
      needed = dynamic.scan(/NEEDED.*\[(.+)\]/).flatten
      refute_empty needed
      assert_empty needed.grep_v(SYSTEM_LIBRARY)
    end
  end

  def test_libraries_are_stripped
    each_elf("--section-headers") do |sections|
      assert_includes sections, ".dynsym"
      refute_match(/\.symtab|\.debug_info/, sections)
    end
  end

  def test_libraries_export_no_sqlite_and_import_no_networking
    each_elf("--dyn-syms") do |table|
      symbols = table.scan(/(?:GLOBAL|WEAK) +\w+ +(?:\[.*\] +)?(\w+) (\w+)/)
      imported, exported = symbols.partition { |section, _| section == "UND" }.map { |found| found.map(&:last) }

      assert_equal ["Init_agent_sessions"], exported - ["ruby_abi_version"]
      assert_includes imported, "rb_nogvl"
      assert_empty imported.grep(NETWORK) + imported.grep(/\Asqlite3_/)
    end
  end

  private

  def search_path = super.reject { |folder| Dir.glob("{cargo,rustc}{,.exe}", base: folder).any? }

  def unpacked(pattern)
    folder = File.join(scratch, "unpacked")
    Gem::Package.new(Packages.path(Packages.native)).extract_files(folder) unless File.exist?(folder)
    Dir.glob(pattern, base: folder).map { |name| File.join(folder, name) }
  end

  def each_elf(option)
    skip "only Linux has ELF libraries" unless RUBY_PLATFORM.include?("linux")
    libraries = unpacked("lib/**/*.so")
    assert_equal Packages::RUBIES.size, libraries.size
    libraries.each { |library| yield succeed("readelf", "--wide", option, library, with: ENV.slice("PATH")) }
  end
end
