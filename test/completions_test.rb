# frozen_string_literal: true

require "open3"
require "test_helper"

# Asks each real shell what it offers for a command line.
module ShellCompletions
  def test_commands
    assert_equal [*Agent::Sessions::CLI::COMMANDS.keys, "version", "help"].sort, offered("agent-sessions ")
    assert_equal %w[doctor du], offered("agent-sessions d")
  end

  def test_options_of_every_command
    Agent::Sessions::CLI::COMMANDS.each do |word, command|
      assert_equal [*command.options.map(&:long), "--help"].sort, offered("agent-sessions #{word} --"), word
    end
  end

  def test_values_of_an_option
    assert_equal %w[codex continue copilot], offered("agent-sessions list --agent co")
    assert_equal %w[agent project session], offered("agent-sessions du --by ")
  end

  def test_operands
    assert_equal %w[cursor cursor_ide], offered("agent-sessions where cur")
  end

  def test_an_operand_named_like_a_command_is_not_that_command
    choices = offered("agent-sessions search list --l")

    assert_includes choices, "--limit"
    refute_includes choices, "--long"
  end

  def test_a_project_is_a_folder
    write("work shop/file", "")
    write("work.txt", "")

    assert_equal(["work shop"], offered("agent-sessions list --project wor").map { _1.gsub(%r{[\\/]}, "") })
    assert_equal(["work shop"], offered("agent-sessions archive wor").map { _1.gsub(%r{[\\/]}, "") })
  end

  private

  def offered(line)
    script = write("completions.#{shell}", cli("completions", shell).out)
    out, err, status = Open3.capture3(env.merge(ENV.slice("PATH")), *command(script, line),
                                      chdir: home, unsetenv_others: true)
    assert_predicate status, :success?, err
    out.b.lines(chomp: true).map { |choice| choice[/[^\t]*/] }.uniq.sort
  rescue Errno::ENOENT
    skip "#{shell} is not installed"
  end
end

class BashCompletionsTest < HomeTest
  include ShellCompletions

  DRIVER = <<~'BASH'
    source "$1"
    shift
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    registered=$(complete -p agent-sessions) && registered=${registered#*-F } && ${registered%% *}
    printf '%s\n' "${COMPREPLY[@]}"
  BASH

  def test_a_value_after_an_equals_sign
    assert_equal %w[codex continue copilot], offered("agent-sessions list --agent = co")
  end

  private

  def shell = "bash"
  def command(script, line) = [shell, "--norc", "-c", DRIVER, shell, script, *line.split(/ /, -1)]
end

class ZshCompletionsTest < HomeTest
  include ShellCompletions

  # Zsh completes only at a terminal, so this types into one and notes each match that is added.
  DRIVER = <<~'ZSH'
    export SCRIPT=$1
    cat >setup.zsh <<'END'
    autoload -U compinit && compinit -u -D
    source $SCRIPT
    PROMPT='ready>'
    compadd() {
      local -a __added
      (( ${@[(I)-[OAD]]} )) || { builtin compadd -O __added "$@"; (( $#__added )) && print -rl -- $__added >>offered }
      builtin compadd "$@"
    }
    END
    : >offered
    zmodload zsh/zpty
    zpty terminal zsh -f -i
    zpty -w terminal 'source setup.zsh'
    zpty -r terminal screen '*ready>*'
    zpty -w -n terminal "$2"$'\t\C-uexit\n'
    zpty -r terminal >/dev/null
    cat offered
  ZSH

  private

  def shell = "zsh"
  def command(script, line) = [shell, "-f", "-c", DRIVER, shell, script, line]
end

class FishCompletionsTest < HomeTest
  include ShellCompletions

  private

  def shell = "fish"
  def command(script, line) = [shell, "--no-config", "-c", "source $argv[1]; complete -C $argv[2]", script, line]
end
