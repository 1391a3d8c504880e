# frozen_string_literal: true

module Agent
  module Sessions
    # Tells which repository each of some project folders belongs to: by git's files, else by what the path shows.
    # @api private
    class Repositories
      # Such as app/.tool/worktrees/fix, app/.worktrees/fix and app.worktrees/fix.
      WORKTREE = %r{\A(?<owner>.+?)(?:/\.[^/]+/worktrees|/\.worktrees|(?<=[^/])[.-]worktrees)/(?<inside>.+)}
      HOME = %r{\A(?:/root|(?:[A-Za-z]:)?/(?:home|Users)/[^/]+)\z}

      def initialize(projects, home:)
        @home = home
        @roots = {}
        @found = projects.to_h { |project| [project, look_up(project)] }
        @known = @found.values.compact.uniq
        @known.each { |repository| @roots[repository] ||= repository }
      end

      # A folder that is in no repository stands for itself.
      def of(project) = @found[project] ||= by_root(project) || by_name(project) || project

      private

      def look_up(project)
        checkout = Checkout.around(project) if Checkout.local?(project)
        owner = worktree(project)&.[](:owner)
        # A deleted worktree is in no checkout of its own, and may be in some unrelated one.
        return note(checkout) if checkout && (owner.nil? || checkout.top.size > owner.size)
        return if owner.nil? || home?(owner)

        look_up(owner) || owner
      end

      def note(checkout)
        checkout.repository.tap do |repository|
          checkout.family.each { |root| @roots[root] ||= repository } unless @roots.key?(repository)
        end
      end

      def by_root(project) = @roots[@roots.keys.select { |root| ProjectPath.within?(project, root) }.max_by(&:size)]

      # The worktrees that an agent keeps in the home folder have only the name of their repository.
      def by_name(project)
        names = worktree(project)&.[](:inside)&.split("/")&.first(2) or return
        namesakes = @known.select { |repository| names.include?(File.basename(repository)) }
        namesakes.first if namesakes.one?
      end

      def worktree(project) = WORKTREE.match(slashed(project).scrub)

      def slashed(path) = ProjectPath.windows?(path) ? ProjectPath.clean(path) : path

      def home?(folder) = folder == @home || HOME.match?(folder)
    end
  end
end
