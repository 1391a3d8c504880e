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

          enumerate(enumerated_layers.flat_map(&:files))
        end

        # A session that records no project matches by the name of its folder, if the agent has an encoding.
        # @return [Enumerator::Lazy<Session>]
        def sessions_for_project(dir)
          dir = Workspace.expand(dir)
          encoded = encode_project(dir)
          sessions.select do |session|
            project = session.project_path
            project ? project == dir : !encoded.nil? && project_dir_name(session.path) == encoded
          end
        end

        # @return [Array<Session>] the subagents that nothing leads to, because their parent's log is gone
        def orphans = []

        # @return [Array<String>] distinct and sorted
        def project_paths = sessions.filter_map(&:project_path).to_a.uniq.sort

        # @return [Array<String>] what the last listing could not read, such as a closed folder
        def listing_warnings = []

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

        def enumerated_layers = [primary_layer]

        def enumerate(paths) = paths.lazy.filter_map { |path| build_session(path) }

        def build_session(path)
          stat = stat_of(path) or return
          Session.new(agent: self.class.agent_name, id: session_id_from(path), path:,
                      started_at: started_at_for(path, stat), updated_at: updated_at_for(path, stat),
                      bytes: bytes_for(path, stat), format: primary_layer.format, fidelity: self.class.fidelity_value,
                      retention: retention_days) { project_path_for(path) }
        end

        def retention_days = defined?(@retention_days) ? @retention_days : @retention_days = retention

        def stat_of(path)
          File.stat(path)
        rescue SystemCallError
          nil
        end

        def scan_jsonl_for_key(path, key, limit: 25)
          Native::Cursor.records(path).each do |fact|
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
