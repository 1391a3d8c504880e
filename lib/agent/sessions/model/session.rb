# frozen_string_literal: true

module Agent
  module Sessions
    # One conversation in an agent's store. Listing fills in what names and +stat+ tell;
    # the start, the project, the title and the parent are read on first use, and then kept.
    #
    # The extension makes instances too, by setting the same instance variables.
    class Session
      include JsonShape

      UNSET = Object.new.freeze
      private_constant :UNSET

      VARIABLES = { project_path: :@project_path, title: :@first_title, parent_id: :@parent_id,
                    started_at: :@started_at, lifetime: :@lifetime }.freeze
      private_constant :VARIABLES

      # @return [Symbol]
      attr_reader :agent
      # @return [String]
      attr_reader :id
      # @return [String] the live file, or the database
      attr_reader :path
      # @return [Time]
      attr_reader :updated_at
      # @return [Integer, nil] the size of all the session's files; +nil+ for rows of a shared database
      attr_reader :bytes
      # @return [Symbol] +:jsonl+, +:json+ or +:sqlite+
      attr_reader :format
      # @return [Symbol] how much the storage holds: +:full+, +:messages+, +:metadata+ or +:unsupported+
      attr_reader :fidelity

      # @param started_at [Time, Proc, nil] a Proc is called on first use
      # @param retention [Integer, nil] the days after its last change at which the agent deletes the session
      # @yieldreturn [String, nil] the project, if +project_path+ is not given
      def initialize(agent:, id:, path:, started_at:, updated_at:, bytes:, format:, fidelity:, project_path: UNSET,
                     retention: nil, &resolver)
        @agent = agent
        @id = id
        @path = path
        started_at.is_a?(Proc) ? @start_resolver = started_at : @started_at = started_at
        @updated_at = updated_at
        @bytes = bytes
        @format = format
        @fidelity = fidelity
        @retention = retention
        if project_path.equal?(UNSET) && resolver
          @resolver = resolver
        else
          @project_path = (project_path unless project_path.equal?(UNSET))
        end
      end

      # @return [String] the agent and the id, which together are unique
      def uid = "#{agent}:#{id}"

      # @return [Time, nil] as the store names it; else the log's first time or the file's birth, up to {#updated_at}
      def started_at
        remember(:@started_at) do
          up_to_update(@start_resolver ? @start_resolver.call : Native::BUILT_IN[@built_in].started_at(self))
        end
      end

      # @return [String, nil] the directory that the agent ran in
      def project_path
        remember(:@project_path) do
          found = @resolver ? @resolver.call : Native::BUILT_IN[@built_in].project(self)
          @resolver = nil if @resolver && !frozen?
          found
        end
      end

      # @return [String, nil] the agent's own title, else the first prompt
      def title
        (@title if defined?(@title)) || remember(:@first_title) { reader&.title }
      end

      # @return [String, nil] the id of the session that started this one as a subagent
      def parent_id = remember(:@parent_id) { reader&.parent_id }

      # @return [String, nil] the git branch that the session began on, where the agent records it
      def branch = remember(:@branch) { reader&.branch }

      # @return [String, nil] the version of the agent that began the session, where it records that
      def agent_version = remember(:@agent_version) { reader&.agent_version }

      # @return [Time, nil] when the agent will delete the session, if it ever does; +nil+ in an archive
      def expires_at
        return if found_in&.archive || @loose
        return updated_at + (@retention * 86_400) if @retention.is_a?(Numeric)

        seconds = defined?(@lifetime) ? @lifetime : @built_in && Native::BUILT_IN[@built_in].lifetime(self)
        updated_at + seconds if seconds
      end

      # @return [String, nil] the home that it was read in, the user's own or an added one; +nil+ for a loose log
      def home = found_in&.path

      # @return [Hash{Symbol => Object}] resolves {#project_path} and {#started_at}
      def to_h = { agent:, id:, uid:, path:, project_path:, started_at:, updated_at:, bytes:, format:, fidelity: }

      # @param options [Hash, nil] with <tt>long: true</tt>, also the title, the project, the parent and the expiry
      # @return [Hash{String => Object}] a row of <tt>list --json</tt>
      def as_json(options = nil)
        fields = { agent:, id:, uid:, path:, started_at:, updated_at:, bytes:, format:, fidelity: }
        JsonShape.plain(options&.[](:long) ? { **fields, title:, project_path:, parent_id:, expires_at: } : fields)
      end

      # @return [String] reads nothing
      def inspect
        project = defined?(@project_path) ? @project_path.inspect : "(unresolved)"
        start = defined?(@started_at) ? started_at.inspect : "(unresolved)"
        "#<#{self.class.name} agent: #{agent.inspect}, id: #{id.inspect}, path: #{path.inspect}, " \
          "project_path: #{project}, started_at: #{start}, updated_at: #{updated_at.inspect}, " \
          "bytes: #{bytes.inspect}, format: #{format.inspect}, fidelity: #{fidelity.inspect}>"
      end

      # @return [Array<String>] {#path}, then the session's earlier parts, copies and side folders
      def paths = [path, *@companions]

      # @api private
      def found_in = @home || @listing&.home

      # @api private
      def native_listing = (@listing if @built_in)

      # Takes what {Details} looked up.
      # @api private
      def learn(names, values)
        names.zip(values) do |name, value|
          remember(VARIABLES.fetch(name)) { name == :started_at ? up_to_update(value) : value }
        end
      end

      # The same session as its store has it now; +nil+ if it is not listed there.
      # @api private
      def listed_again
        adapter_class, env = @listing&.lister
        adapter_class&.new(env:)&.sessions&.find { |other| other.id == id }
      rescue UnreadableStore
        nil
      end

      # For a session that did not come from the extension's listing.
      # @api private
      def place_in(home) = tap { @home = home unless frozen? }

      # @api private
      def loosen = tap { @loose = true }

      # The start, if it is known without a look at the log.
      # @api private
      def listed_start = (@started_at if defined?(@started_at))

      # What could not be read for the listing that this is from, and for the lookups made since.
      # @api private
      def listing_warnings = @listing&.warnings || []

      private

      def up_to_update(start) = start && [start, updated_at].compact.min

      def remember(name)
        return instance_variable_get(name) if instance_variable_defined?(name)

        yield.tap { |value| instance_variable_set(name, value) unless frozen? }
      end

      def reader
        Sessions.read(self) if Sessions.registry[agent]&.reader_class
      end
    end
  end
end
