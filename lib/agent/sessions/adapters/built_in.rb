# frozen_string_literal: true

module Agent
  module Sessions
    module Adapters
      # Makes an adapter of an agent in the extension.
      #
      # The built-in class itself finds and lists its store natively. A subclass declares its own
      # layers and goes through the public hooks, whose defaults here ask the extension.
      # The private +stock?+ tells the two apart: it is true only for the built-in class itself.
      module BuiltIn
        FIRST_BATCH = 16
        LARGEST_BATCH = 4096
        private_constant :FIRST_BATCH, :LARGEST_BATCH

        # @api private
        def self.adapter_for(agent)
          Class.new(Base) do |adapter|
            include BuiltIn
            extend ClassMethods

            declare(agent.name, agent.declaration)
            define_singleton_method(:reader_class) { Readers::BUILT_IN.fetch(agent.name) }
            own_reader = method(:reader_class)
            # Lets a query see that the extension reads these sessions, without loading the readers.
            define_singleton_method(:native) { agent if method(:reader_class) == own_reader }
            define_method(:native) { agent }
            define_method(:stock?) { instance_of?(adapter) }
            %i[native stock?].each { |name| private name }
          end
        end

        # @api private
        module ClassMethods
          private

          def declare(name, declared)
            agent name
            label declared[:label]
            documented declared[:documented]
            # The DSL's Date.parse would take a millisecond of every start.
            @verified_on_date = Date.strptime(declared[:verified_on], "%F")
            fidelity declared[:fidelity]
            homedir declared[:home], join: declared[:join], report_env: declared[:variables]
            declared[:layers].each { |config| store(config[:kind], **config.except(:kind)) }
            declared[:warnings].each { |text| warning(text) }
          end
        end

        # (see Base#base_dir)
        def base_dir = stock? ? native_store.base : super

        # (see Base#retention)
        def retention = native_retention&.first

        # (see Base#retention_source)
        def retention_source = { true => :setting, false => :default }.fetch(native_retention&.last, :none)

        # (see Base#warnings)
        def warnings = super + native.store_warnings(resolver.native) + listing_warnings

        # Files are found now and looked at while iterating. A database is queried while iterating.
        # @return [Enumerator::Lazy<Session>]
        def sessions
          return super unless stock? || database?

          state = start_listing
          store = native_store
          listing = store.list(state) unless database?
          Enumerator.new { |yielder| each_listed(listing || store.list(state), state, &yielder) }.lazy
        end

        # (see Enumeration#orphans)
        def orphans = native_store.orphans(self.class.agent_name, listing_state)

        # (see Enumeration#project_paths)
        def project_paths = stock? ? list.tap { |listing| raise_failures(listing) }.projects(listing_state) : super

        # (see Verification#verify)
        def verify
          return super unless stock?

          @listing = list
          stand_ins.empty? ? super : super.reject { |found| found.status == :drift }
        end

        # (see Enumeration#session_id_from)
        def session_id_from(path) = session_at(path).id

        # (see Enumeration#started_at_for)
        def started_at_for(path, stat) = session_at(path).started_at || super

        # (see Enumeration#updated_at_for)
        def updated_at_for(path, stat) = session_at(path).updated_at || super

        # (see Enumeration#bytes_for)
        def bytes_for(path, stat) = session_at(path).bytes || super

        # (see Enumeration#project_path_for)
        def project_path_for(path) = session_at(path).project_path

        # (see Enumeration#encode_project)
        def encode_project(dir) = native.encode_project(dir)

        # (see Enumeration#project_dir_name)
        def project_dir_name(path) = File.basename(File.dirname(path, project_folder_level))

        # (see Base#siblings)
        # @api private
        def siblings
          return [] unless stock?

          variable = resolver[self.class.homedir_config[:name]].env_override
          bases = variable ? native.other_bases(resolver.native, listing_state) : []
          bases.map { |base| self.class.new(env: copy_of_env.update(variable => base)) }
        end

        # @api private
        def loose_session(path, listing) = native.loose_session(path, self.class.agent_name, listing).loosen

        # @api private
        def native_store = @native_store ||= stock? ? native.locate(resolver.native, listing_state) : declared_store

        private

        def session_at(path) = native.session_at(path, listing_state)
        def copy_of_env = (@env.is_a?(Hash) ? @env : @env.to_h).dup
        def native_retention = native.retention(base_dir, listing_state)
        def project_folder_level = @project_folder_level ||= native.declaration[:project_folder_level]
        def declared_store = native.store_at(resolver.native, base_dir, layers.map(&:path))

        def layers = stock? ? @layers ||= native_store.layers.map { |config, path| location(config, path) } : super
        def layer_configs = stock? ? native_store.layers.map(&:first) : super
        def effective_layer = stock? ? layers[native_store.effective_layer(listing_state)] : super

        # The built-in hook opens the log, which a listing must not.
        def start_for(path, stat)
          return super unless method(:started_at_for).owner == BuiltIn

          session_at(path).listed_start || -> { started_at_for(path, stat) }
        end

        def database?
          config = self.class.store_configs.first
          config[:format] == :sqlite && !config[:path].nil?
        end

        def list = native_store.list(start_listing)

        def each_listed(listing, state, &)
          start = 0
          state.lister = [self.class, copy_of_env] if listing.size.positive?
          while start < listing.size
            count = start.clamp(FIRST_BATCH, LARGEST_BATCH)
            listing.sessions(start, count, self.class.agent_name, state).each(&)
            start += count
          end
          raise_failures(listing)
        end

        def raise_failures(listing)
          raise UnreadableStore, listing.failures.join("; ") if listing.failures.any?
        end

        # An agent's older or newer versions keep their sessions in other layers, and may never make the first.
        def stand_ins
          return [] if primary_layer.exists? || (@listing.size.zero? && @listing.failures.empty?)

          layers.select { |other| other.files.any? }.map(&:path)
        end

        def layer_check(location, config)
          return super unless @listing && location.equal?(primary_layer) && stand_ins.any?

          check(:pass, "store #{location.kind} exists", stand_ins.join(", "))
        end

        def unreadable(location)
          problems = @listing ? @listing.failures + listing_warnings : []
          super || problems.find { |problem| problem.start_with?(location.path.scrub) }
        end
      end
    end
  end
end
