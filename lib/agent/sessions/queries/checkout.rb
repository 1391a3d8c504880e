# frozen_string_literal: true

module Agent
  module Sessions
    # A folder that has a +.git+. It is read from git's own files, so that git need not be installed.
    # @api private
    class Checkout
      # The one that +dir+ is in, which need not exist itself.
      def self.around(dir)
        top = Pathname.new(real(dir)).ascend.map(&:to_s).find { |folder| File.exist?(File.join(folder, ".git")) }
        top && new(top)
      end

      # A path from a log must not lead to the network, or to wherever the command happens to run.
      def self.local?(path) = !path.include?("\0") && File.absolute_path?(path) && !path.b.match?(%r{\A[\\/]{2}})

      def self.real(path)
        File.realpath(path).force_encoding(Encoding::UTF_8)
      rescue SystemCallError, ArgumentError
        path
      end

      attr_reader :top

      def initialize(top)
        @top = top
        dot_git = File.join(top, ".git")
        own = pointer(dot_git) || dot_git
        # Once a worktree has been pruned, only the place of its own folder tells whose it was.
        @common = pointer(File.join(own, "commondir")) || (shared_folder(own) unless own == dot_git)
        @linked = !@common.nil?
        @common ||= own
      end

      # The main checkout, or the repository itself if that is bare.
      def repository = @linked ? self.class.real(main || @common) : top

      # Every checkout of the repository, with the worktrees that are deleted but not yet pruned.
      def family
        links = Dir.glob("worktrees/*/gitdir", base: @common).filter_map { |name| pointer(File.join(@common, name)) }
        [top, *links.map { |path| File.dirname(path) }, *main].map { |root| self.class.real(root) }.uniq
      end

      private

      def main = (File.dirname(@common) if File.basename(@common) == ".git")

      def shared_folder(own) = (File.dirname(own, 2) if File.basename(File.dirname(own)) == "worktrees")

      def pointer(file)
        return unless File.file?(file)

        target = File.binread(file, 4096).to_s.delete_prefix("gitdir:").strip.force_encoding(Encoding::UTF_8)
        File.absolute_path(target, File.dirname(file))
      rescue SystemCallError, ArgumentError
        nil
      end
    end
  end
end
