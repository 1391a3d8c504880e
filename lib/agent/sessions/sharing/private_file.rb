# frozen_string_literal: true

require "fileutils"

module Agent
  module Sessions
    # Writes a file atomically, with mode 0600.
    # @api private
    class PrivateFile
      def initialize(path, force:)
        @path = File.path(path)
        @force = force
        @draft = File.join(File.dirname(@path), ".agent-sessions-#{Random.urandom(8).unpack1("H*")}.tmp")
      end

      # Returns what the block does.
      def write
        check_target
        result = File.open(@draft, "wbx", 0o600) { |file| yield(file).tap { file.fsync } }
        @force ? File.rename(@draft, @path) : publish
        result
      rescue SystemCallError => e
        raise OutputError, "cannot write #{@path} (#{e.class.new.message})"
      ensure
        FileUtils.rm_f(@draft)
      end

      private

      def check_target
        return unless File.exist?(@path) || File.symlink?(@path)
        raise OutputError, "#{@path} is not a regular file" unless File.lstat(@path).file?
        raise OutputError, "#{@path} exists (use --force, or force: true, to replace it)" unless @force
      end

      # Unlike a rename, a link fails if the name was taken in the meantime. Not every file system has links.
      def publish
        File.link(@draft, @path)
      rescue SystemCallError, NotImplementedError
        check_target
        File.rename(@draft, @path)
      end
    end
  end
end
