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
        @roots = Checkout.around(dir)&.family || [Checkout.real(dir)]
        @covered = {}
      end

      # @return [Boolean] whether +project+ is one of the roots or below one
      def cover?(project)
        @covered.fetch(project) do
          @covered[project] = [project, Checkout.real(project)].product(roots).any? { ProjectPath.within?(*_1) }
        end
      end
    end
  end
end
