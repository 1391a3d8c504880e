# frozen_string_literal: true

module Agent
  module Sessions
    # One run that copies sessions to an archive. {Queries#archive} is the way to make one.
    # @api private
    class Archive
      def initialize(dir, dry_run: false, progress: nil, homes: nil, env: ENV, **filters)
        @folder = ArchiveFolder.new(dir, env)
        @dry_run = dry_run ? true : false
        @progress = progress || Progress.new
        @homes = Homes.new(env, homes, except: @folder.path)
        @selection = Selection.new(orphans: true, homes: @homes, env:, **filters)
        @met = Troubles.new
        @archived_uids = Set.new
      end

      def run
        @folder.check(@homes.named_adapters(Sessions.agents))
        sessions = @selection.with_listed_subagents.reverse
        @progress.native.start(sessions.size)
        all = @dry_run ? copy_all(sessions) : @folder.locked { copy_all(sessions) }
        changed, same = all.partition { |copy| changed?(copy) }
        ArchiveReport.new(path: @folder.path, copies: changed, unchanged: same.size, synced_to: @folder.synced_to,
                          troubles: @selection.troubles_with(@met.to_h))
      end

      private

      # A new session may have nothing of its own, and lie wholly in what it shares with others.
      def changed?(copy)
        return true if copied_any?(copy) || copy.earlier

        !@archived_uids.include?(copy.session.uid) && copy.session.parent_id.nil?
      end

      def copied_any?(copy) = (copy.files + copy.rows).positive?

      def copy_all(sessions)
        sessions.group_by(&:agent).flat_map do |agent, own|
          before = archived(agent).each { |session| @archived_uids << session.uid }.group_by(&:id)
          copies = @selection.by_adapter(copyable(own)).flat_map { |adapter, some| copy(adapter, some, before) }
          copies.tap { confirm(agent, copies, before) unless @dry_run }
        end
      end

      def copyable(sessions)
        bridge = Bridge.new
        clashing = sessions.select { |session| session.bytes.nil? }.group_by(&:id).values.flat_map { _1.drop(1) }
        foreign = sessions.select { |session| session.format == :sqlite && !bridge.native?(session) }
        clashing.each do |session|
          fail_for(session, "another session has its id; give each home an archive of its own")
        end
        foreign.each { |session| fail_for(session, "nothing says which tables of its database are sessions") }
        sessions - clashing - foreign
      end

      def copy(adapter, sessions, before)
        unless adapter.is_a?(Adapters::Base)
          sessions.each { |session| fail_for(session, "its adapter does not declare its store") }
          return []
        end

        settings = { root: @folder.path, own: @folder.own_folder, dry_run: @dry_run,
                     routes: ArchiveRoutes.new(adapter, @folder.nowhere).to_a,
                     store: (adapter.native_store if adapter.is_a?(Adapters::BuiltIn)),
                     archived_paths: sessions.map { |session| before.fetch(session.id, []).flat_map(&:paths) } }
        rows, met = Native.archive(Bridge.new(:subagents).pairs_for(sessions), settings, @progress.native)
        @met += Troubles.new(**met)
        sessions.zip(rows).map { |session, row| ArchiveReport::Copy.new(session, *row) }
      end

      def archived(agent)
        return [] unless File.directory?(@folder.path)

        homes = Homes.new({ "HOME" => @folder.nowhere }, @folder.path, earlier: [])
        Selection.new(agent:, orphans: true, every_copy: true, homes:).everywhere
      end

      # Reports each new copy that a listing of the archive does not find, since no query could read it.
      def confirm(agent, copies, before)
        fresh = copies.select { |copy| copied_any?(copy) && !before.key?(copy.session.id) }
        listed = fresh.empty? ? [] : archived(agent).to_set(&:id)
        lost = fresh.map(&:session).reject { |session| listed.include?(session.id) || session.parent_id }
        lost.each { |session| fail_for(session, "it was copied, but is not listed from the archive") }
      end

      def fail_for(session, reason)
        @met += Troubles.new(unreadable: 1, warnings: ["#{session.uid}: not archived: #{reason}"])
      end
    end
  end
end
