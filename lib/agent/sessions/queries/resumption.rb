# frozen_string_literal: true

require "shellwords"

module Agent
  module Sessions
    Resumption = Data.define(:command, :directory)

    # How to continue a session: the words of the agent's own +command+, and the +directory+ that the session was
    # recorded in, which is +nil+ if the log does not say.
    class Resumption
      include JsonShape

      # @param session [Session]
      # @return [Resumption, nil] +nil+ if the agent has no command for this session
      def self.of(session)
        command = Sessions.read(session).resume_command
        command && new(command, session.project_path)
      end

      # Waits for a program that has the terminal. Ctrl-C reaches us too, but is meant for it.
      # @api private
      def self.wait_for(pid)
        waiter = Process.detach(pid)
        begin
          waiter.value
        rescue Interrupt
          retry
        end
      end

      # @return [String] a line for a POSIX shell
      def to_s
        commands = [(["cd", directory] if directory), command].compact
        commands.map { |words| JsonShape.plain(words).map { |word| word.delete("\0") }.shelljoin }.join(" && ")
      end

      # Runs the command with no shell, on this process's terminal, and waits for it.
      # @param env [#to_h] the program's whole environment; +PATH+ is this process's if it has none
      # @return [Process::Status]
      # @raise [NotResumable] if the directory or the program is missing
      def run(env: ENV)
        env = { **ENV.slice("PATH"), **env.to_h, "PWD" => folder }
        self.class.wait_for(Process.spawn(env, [program(env), command.first], *command.drop(1),
                                          chdir: folder, unsetenv_others: true))
      end

      private

      def folder
        return Dir.pwd unless directory
        return directory if Checkout.local?(directory) && File.directory?(directory)

        raise NotResumable, "the session's folder #{directory.inspect} does not exist on this machine"
      end

      # A relative entry of PATH is passed over, since it would find a file of the project's.
      def program(env)
        name = command.first
        folders = env["PATH"].to_s.b.split(File::PATH_SEPARATOR).select { |entry| File.absolute_path?(entry) }
        endings = File::ALT_SEPARATOR ? %w[.exe .cmd] : [""]
        candidates = folders.product(endings).map { |entry, ending| File.absolute_path(name.b + ending, entry) }
        candidates.find { |path| File.file?(path) && File.executable?(path) } ||
          raise(NotResumable, "#{name} is not installed, or not on PATH")
      end
    end
  end
end
