# frozen_string_literal: true

require "fileutils"

module Agent
  module Sessions
    # The folder of an archive: whether it may be one, and its lock.
    # @api private
    class ArchiveFolder
      # Increase this when an earlier release could no longer read an archive whole.
      VERSION = 1

      def self.check_version(path)
        version = File.read(File.join(path, Home::VERSION_FILE), 16).to_i
        return if version <= VERSION

        raise UnsupportedFormat, "#{path.scrub} is an archive of version #{version}, which needs a newer agent_sessions"
      end

      attr_reader :path

      def initialize(dir, env)
        raise ArgumentError, "the archive needs a path" if File.path(dir).empty?

        @path = Workspace.expand(dir)
        @env = env
      end

      def own_folder = File.join(path, Home::OWN_FOLDER)

      # A folder that never exists, to stand for a home with nothing in it.
      def nowhere = File.join(own_folder, "nowhere")

      def synced_to = Audit.new([], env: @env).synced_to(nearest_existing)

      # +adapters+ are pairs of a name and an adapter, for every store that there is.
      def check(adapters)
        refuse("is not a folder") if File.exist?(path) && !File.directory?(path)
        agent, = adapters.find { |_, adapter| folders_of(adapter).any? { |folder| inside?(folder) } }
        refuse("is inside the store of #{agent}") if agent
        return self.class.check_version(path) if Home.archive?(path) && !own_home?

        refuse("is a home that agents write to; choose a folder of its own") if own_home? || stores?
      end

      # Another run waits here until this one has ended.
      def locked
        make_own_folder
        File.open(File.join(own_folder, "lock"), File::RDWR | File::CREAT, 0o600) do |lock|
          lock.flock(File::LOCK_EX)
          prepare
          yield
        end
      rescue SystemCallError => e
        raise OutputError, "cannot write #{path} (#{e.class.new.message})"
      end

      private

      def refuse(reason) = raise(OutputError, "#{path.scrub} #{reason}")

      def nearest_existing = Pathname.new(path).ascend.find(&:exist?).to_s

      def inside?(folder)
        below?(folder) || Pathname.new(File.realpath(nearest_existing)).ascend.any? { File.identical?(_1, folder) }
      end

      def below?(folder) = File.join(path.b, "").start_with?(File.join(folder.b, ""))

      def folders_of(adapter)
        [*(adapter.base_dir if adapter.respond_to?(:base_dir)), *adapter.locate.layers.map(&:path)]
      end

      def own_home? = File.identical?(path, HomeResolver.home_in(@env).to_s)

      # Whether agents have stores in it. Another run may just have put them there, so the mark is checked last.
      def stores?
        home = Home.new(path, true, false)
        envs = Homes::LAYOUTS.keys.map { |layout| Home::Env.new(home, path, layout) }
        envs.any? { |env| Sessions.installed(env:).any? } && !Home.archive?(path)
      end

      def make_own_folder
        FileUtils.mkdir_p(path, mode: 0o700)
        File.chmod(0o700, path) if Dir.empty?(path) && File.owned?(path)
        FileUtils.mkdir_p(own_folder, mode: 0o700)
      end

      # Deletes the drafts that a killed run left, and marks the folder as an archive.
      def prepare
        drafts = File.join(own_folder, "drafts")
        FileUtils.mkdir_p(drafts, mode: 0o700)
        FileUtils.rm_f(Dir.children(drafts).map { |name| File.join(drafts, name) })
        return if Home.archive?(path)

        File.write(File.join(drafts, "version"), "#{VERSION}\n", perm: 0o600)
        File.rename(File.join(drafts, "version"), File.join(path, Home::VERSION_FILE))
      end
    end
  end
end
