# frozen_string_literal: true

module Agent
  module Sessions
    module Adapters
      # Turns the files of a store's first layer into sessions, through hooks that an adapter overrides.
      module Enumeration
        # The longest line that is looked at for a session's project.
        MAX_LINE_BYTES = Native::MAX_RECORD_BYTES

        # @return [Enumerator::Lazy<Session>]
        def sessions
          unless primary_layer.enumerable?
            raise Error, "#{self.class.agent_name} store #{primary_layer.kind} at #{primary_layer.path} " \
                         "has no known layout to enumerate"
          end

          start_listing
          enumerate(enumerated_layers.each { |layer| note_closed_folders(layer) }.flat_map(&:files))
        end

        # A session that records no project matches by the name of its folder, if the agent has an encoding.
        # @return [Enumerator::Lazy<Session>]
        def sessions_for_project(dir)
          dir = Workspace.expand(dir)
          folders = ProjectPath.spellings(dir).filter_map { |spelling| encode_project(spelling) }
          sessions.select do |session|
            project = session.project_path
            project ? ProjectPath.same?(project, dir) : folders.any? { |name| name == project_dir_name(session.path) }
          end
        end

        # @return [Array<Session>] the subagents that nothing leads to, because their parent's log is gone
        def orphans = []

        # @return [Array<String>] distinct and sorted
        def project_paths = sessions.filter_map(&:project_path).to_a.uniq.sort

        # @return [Array<String>] what could not be read for the last listing and its sessions, such as a closed folder
        def listing_warnings = listing_state.warnings

        # For a caller that will not ask for {#listing_warnings}: from now on, each goes to +Kernel#warn+.
        # @api private
        def warn_aloud
          @warns_aloud = true
          tap { listing_state.warn_aloud }
        end

        # @api private
        def loose_session(path, _listing) = build_session(path).place_in(nil).loosen

        # @return [String] the file's name without its last extension
        def session_id_from(path) = File.basename(path, ".*")

        # @return [Time, nil]
        def started_at_for(_path, stat)
          stat.birthtime
        rescue NotImplementedError, SystemCallError
          nil
        end

        # @return [Time]
        def updated_at_for(_path, stat) = stat.mtime

        # @return [Integer]
        def bytes_for(_path, stat) = stat.size

        # Called at the first {Session#project_path}.
        # @return [String, nil]
        def project_path_for(_path) = nil

        # @return [String, nil] the folder name that the agent gives to the project +dir+
        def encode_project(_dir) = nil

        # @return [String] the name of the folder that stands for a session's project
        def project_dir_name(path) = File.basename(File.dirname(path))

        private

        def listing_state = @listing_state || start_listing
        def enumerated_layers = [primary_layer]
        def start_listing = @listing_state = Native::ListingState.new(@warns_aloud).tap { _1.home = listed_home }
        def listed_home = @listed_home ||= Home.of(@env)

        # +Dir.glob+ takes a folder that it cannot open for an empty one.
        def note_closed_folders(layer)
          names = layer.glob.to_s.split("/")[...-1]
          patterns = names.each_index.map { |depth| "#{names[..depth].join("/")}/" }
          [layer.path, *layer.with(glob: "{#{patterns.join(",")}}", single_file: false).files].each do |folder|
            closed = File.directory?(folder) && !(File.readable?(folder) && File.executable?(folder))
            note_unreadable(folder.chomp("/"), "EACCES") if closed
          end
        end

        def note_unreadable(path, cause) = listing_state.add("#{path.scrub} could not be read (#{cause})")

        def enumerate(paths) = paths.lazy.filter_map { |path| build_session(path) }

        def build_session(path)
          stat = stat_of(path) or return
          Session.new(agent: self.class.agent_name, id: session_id_from(path), path:,
                      started_at: start_for(path, stat), updated_at: updated_at_for(path, stat),
                      bytes: bytes_for(path, stat), format: primary_layer.format, fidelity: self.class.fidelity_value,
                      retention: retention_days) { project_path_for(path) }.place_in(listing_state.home)
        end

        def start_for(path, stat) = started_at_for(path, stat)

        def retention_days = defined?(@retention_days) ? @retention_days : @retention_days = retention

        def stat_of(path)
          File.stat(path)
        rescue Errno::ENOENT, Errno::ENOTDIR
          nil
        rescue SystemCallError => e
          note_unreadable(path, e.class.name.split("::").last)
        end

        # For other gems' adapters: the first record, within +limit+ lines, that has +key+ and that the block accepts.
        def scan_jsonl_for_key(path, key, limit: 25)
          Native::Cursor.records(path).each do |fact|
            listing_state.add(fact.text) if fact in Diagnostic[kind: :unreadable]
            next unless fact in [:record, record, line]
            break if line > limit
            return record if record.key?(key) && (!block_given? || yield(record))
          end
          nil
        end
      end
    end
  end
end
