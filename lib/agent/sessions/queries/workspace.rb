# frozen_string_literal: true

module Agent
  module Sessions
    # The folders that count as "here": a git repository with all its worktrees, or else one folder.
    class Workspace
      # @return [String] an absolute UTF-8 path, under any locale
      # @raise [Errno::ENOENT] for a relative path, if the current folder has been deleted
      def self.expand(dir)
        path = File.path(dir).dup.force_encoding(Encoding::UTF_8)
        return ProjectPath.clean(path) if ProjectPath.windows?(path) && !path.start_with?("/")

        File.expand_path(path, (current unless path.start_with?("/", "~"))).force_encoding(Encoding::UTF_8)
      end

      def self.current
        Dir.pwd.dup.force_encoding(Encoding::UTF_8)
      rescue Errno::ENOENT
        raise Errno::ENOENT, "the current folder has been deleted"
      end
      private_class_method :current

      # @return [Array<String>]
      attr_reader :roots

      # @param dir [String, Pathname] any folder inside it
      def initialize(dir)
        dir = self.class.expand(dir)
        top = Pathname.new(real(dir)).ascend.map(&:to_s).find { |folder| File.exist?(File.join(folder, ".git")) }
        @roots = (top ? [top, *checkouts(top)] : [dir]).map { |root| real(root) }.uniq
        @covered = {}
      end

      # @return [Boolean] whether +project+ is one of the roots or below one
      def cover?(project)
        @covered.fetch(project) do
          @covered[project] = [project, real(project)].product(roots).any? { |pair| ProjectPath.within?(*pair) }
        end
      end

      private

      # Read from git's own files, so that git need not be installed.
      def checkouts(top)
        dot_git = File.join(top, ".git")
        own = pointer(dot_git) || dot_git
        common = pointer(File.join(own, "commondir")) || own
        links = Dir.glob("worktrees/*/gitdir", base: common).filter_map { |name| pointer(File.join(common, name)) }
        [*links, *(common if File.basename(common) == ".git")].map { |path| File.dirname(path) }
      end

      def pointer(file)
        return unless File.file?(file)

        target = File.binread(file, 4096).to_s.delete_prefix("gitdir:").strip.force_encoding(Encoding::UTF_8)
        File.absolute_path(target, File.dirname(file))
      rescue SystemCallError, ArgumentError
        nil
      end

      def real(path)
        File.realpath(path).force_encoding(Encoding::UTF_8)
      rescue SystemCallError, ArgumentError
        path
      end
    end
  end
end
