# frozen_string_literal: true

require "open3"
require "shellwords"

# Reads the manual's code blocks, and runs them in a test's home as a person's shell would.
module Manual
  # Any other variable could lead an agent's store out of the test's home.
  PASSED_ON = /\A(TMPDIR|(DY)?LD_LIBRARY_PATH)\z/

  def page_text(page) = File.read(File.join(Homes::ROOT, page), encoding: "UTF-8")

  def blocks_in(text, language)
    text.scan(/^```#{language}\n(.*?)^```$/m).flatten.tap { |found| refute_empty found, "no #{language} block" }
  end

  # What the script printed, to either stream. It must succeed.
  def shell(script, variables = {}, chdir: home)
    own = { **ENV.select { |name, _| name.match?(PASSED_ON) }, **env, "TZ" => "UTC", **variables }
    own["PATH"] = [programs, variables.fetch("PATH") { ENV.fetch("PATH") }].join(File::PATH_SEPARATOR)
    printed, status = Open3.capture2e(own, "/bin/sh", "-ec", script, chdir:, unsetenv_others: true)

    assert_predicate status, :success?, printed
    printed.force_encoding("UTF-8")
  end

  # Puts a shell script first on the PATH of #shell.
  def program(name, script) = File.chmod(0o755, write("bin/#{name}", "#!/bin/sh\n#{script}\n"))

  # The folder in which `ruby` is this Ruby, and `agent-sessions` this checkout's.
  def programs
    @programs ||= path("bin").tap do
      ruby = [RbConfig.ruby, "-I", File.join(Homes::ROOT, "lib")].shelljoin
      program("ruby", %(exec #{ruby} "$@"))
      program("agent-sessions", %(exec #{ruby} #{File.join(Homes::ROOT, "exe/agent-sessions").shellescape} "$@"))
    end
  end
end
