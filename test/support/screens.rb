# frozen_string_literal: true

require "io/console"

# Runs the command as a process whose output is a pseudo-terminal.
module Screens
  EXE = File.expand_path("../../exe/agent-sessions", __dir__)
  Screen = Data.define(:status, :raw) do
    # What is left to see. A slow machine shows the progress meter, which is then erased.
    def text = raw.gsub(/^.*\r\e\[K|\e\[[\d;]*m/, "")
    def lines = text.lines(chomp: true)
  end

  # +variables+ add to the environment, which has no pager unless they name one.
  def screen(*argv, columns: 80, **variables)
    skip "Windows has no pseudo-terminals" if Gem.win_platform?
    require "pty"
    PTY.open do |ours, theirs|
      theirs.winsize = [24, columns]
      given = { "TERM" => "xterm", "PAGER" => "", "TZ" => "UTC", **env, **variables.transform_keys(&:to_s) }
      pid = Process.spawn(given, RbConfig.ruby, "-I#{Homes::ROOT}/lib", EXE, *argv,
                          in: theirs, out: theirs, err: theirs, unsetenv_others: true)
      theirs.close
      printed = read_to_the_end(ours)
      Screen.new(Process.wait2(pid).last.exitstatus, printed.force_encoding("UTF-8").gsub("\r\n", "\n"))
    end
  end

  # A program in the home's bin/, which is Ruby.
  def fake_program(name, code)
    write("bin/#{name}", "#!#{RbConfig.ruby} --disable-gems\n#{code}\n").tap { |file| File.chmod(0o755, file) }
  end

  private

  def read_to_the_end(terminal)
    printed = String.new
    loop { printed << terminal.readpartial(65_536) }
  rescue EOFError, Errno::EIO
    printed
  end
end
