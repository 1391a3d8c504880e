# frozen_string_literal: true

require "test_helper"

class PathRulesTest < Minitest::Test
  MAC = { "HOME" => "/Users/dev" }.freeze
  WINDOWS = { "HOME" => "C:\\Users\\dev" }.freeze

  def test_cursor_keeps_its_data_where_each_system_puts_applications
    assert_equal "/Users/dev/Library/Application Support/Cursor", home(:cursor_ide, MAC, :macos)
    assert_equal "/Users/dev/.config/Cursor", home(:cursor_ide, MAC, :linux)
    assert_equal "C:/Users/dev/AppData/Roaming/Cursor", home(:cursor_ide, WINDOWS, :windows)
  end

  def test_each_system_heeds_only_its_own_variables
    variables = { "XDG_CONFIG_HOME" => "/xdg", "APPDATA" => "D:\\Data" }

    assert_equal "/Users/dev/Library/Application Support/Cursor", home(:cursor_ide, MAC.merge(variables), :macos)
    assert_equal "/xdg/Cursor", home(:cursor_ide, MAC.merge(variables), :linux)
    assert_equal "D:/Data/Cursor", home(:cursor_ide, WINDOWS.merge(variables), :windows)
  end

  def test_opencode_has_several_places
    assert_equal ["/Users/dev/.local/share/opencode", "/Users/dev/Library/Application Support/opencode"],
                 candidates(:opencode, MAC, :macos)
    assert_equal %w[AppData/Roaming AppData/Local .local/share].map { |dir| "C:/Users/dev/#{dir}/opencode" },
                 candidates(:opencode, WINDOWS, :windows)
  end

  def test_only_windows_takes_the_home_from_the_user_profile
    both = { "HOME" => "/home/dev", "USERPROFILE" => "D:\\Users\\dev" }

    assert_equal "D:/Users/dev/.codex", home(:codex, both, :windows)
    assert_equal "/home/dev/.codex", home(:codex, both, :linux)
  end

  def test_the_first_place_that_exists_wins
    Dir.mktmpdir do |dir|
      second = FileUtils.mkdir_p(File.join(dir, "Library/Application Support/opencode")).first

      assert_equal second, home(:opencode, { "HOME" => dir }, :macos)
    end
  end

  def test_an_override_may_be_absolute_relative_or_blank
    { "/logs" => "/logs", "~/logs" => "/Users/dev/logs", "logs" => "/Users/dev/logs", " " => "/Users/dev/.codex" }
      .each { |value, expected| assert_equal expected, home(:codex, MAC.merge("CODEX_HOME" => value), :macos) }
  end

  def test_windows_takes_drives_and_shares_and_refuses_half_absolute_paths
    assert_equal "E:/logs", home(:codex, WINDOWS.merge("CODEX_HOME" => "E:\\logs"), :windows)
    assert_equal "//nas/dev/logs", home(:codex, WINDOWS.merge("CODEX_HOME" => "\\\\nas\\dev\\logs"), :windows)
    assert_raises(ArgumentError) { home(:codex, WINDOWS.merge("CODEX_HOME" => "E:logs"), :windows) }
  end

  def test_a_relative_xdg_variable_is_ignored
    assert_equal "/Users/dev/.local/share/amp", home(:amp, MAC.merge("XDG_DATA_HOME" => "data"), :macos)
  end

  def test_a_relative_home_matters_only_when_it_is_needed
    assert_raises(Agent::Sessions::HomeNotResolvable) { home(:codex, { "HOME" => "dev" }, :macos) }
    assert_equal "/logs", home(:codex, { "HOME" => "dev", "CODEX_HOME" => "/logs" }, :macos)
  end

  private

  def home(name, env, os) = Agent::Sessions::HomeResolver.new(env, os:).home(name).to_s
  def candidates(name, env, os) = Agent::Sessions::HomeResolver.new(env, os:).candidates(name).map(&:to_s)
end
