# frozen_string_literal: true

require "fileutils"
require "shellwords"
require "tmpdir"
require_relative "../test/support/homes"

# Runs the command on a temporary home that holds a sample of every agent.
class Demo
  include Homes

  TOUR = [%w[du], %w[list --agent claude], %w[usage --by agent], %w[search hello --limit 3]].freeze
  # Any other variable could lead an agent's store out of the sample home.
  PASSED_ON = /\A(PATH|TERM|COLORTERM|COLUMNS|NO_COLOR|PAGER|LESS|LANG|LC_\w+|TZ|TMPDIR|(DY)?LD_LIBRARY_PATH)\z/

  # @return [Integer] the exit status
  def run(arguments)
    use_samples(CURRENT)
    arguments.empty? ? tour : agent_sessions(arguments)
  ensure
    FileUtils.rm_rf(home)
  end

  private

  def tour
    $stdout.sync = true
    statuses = TOUR.map do |arguments|
      puts "\n$ agent-sessions #{arguments.shelljoin}"
      agent_sessions(arguments)
    end
    puts "\nAny other command runs on the same samples: bin/demo show latest, bin/demo help"
    statuses.max
  end

  def agent_sessions(arguments)
    system(ENV.select { |name, _| name.match?(PASSED_ON) }.merge(env), RbConfig.ruby, "-I", File.join(ROOT, "lib"),
           File.join(ROOT, "exe/agent-sessions"), *arguments, unsetenv_others: true)
    Process.last_status.exitstatus || 1
  end
end

exit Demo.new.run(ARGV)
