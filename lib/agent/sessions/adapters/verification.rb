# frozen_string_literal: true

module Agent
  module Sessions
    module Adapters
      # Compares an adapter's layers with the disk.
      module Verification
        # @return [Array<Check>] one for each layer, or a single +:skip+ if none exists
        def verify
          return [check(:skip, "agent is installed", absence)] if layers.none?(&:exists?)

          layers.zip(layer_configs).filter_map { |location, config| layer_check(location, config) }
        end

        private

        def layer_configs = self.class.store_configs

        def layer_check(location, config)
          claim = "store #{location.kind} exists"
          if location.exists?
            problem = unreadable(location)
            check(problem ? :fail : :pass, claim, problem || detail_for(location))
          elsif config&.fetch(:optional)
            check(:drift, claim, "#{location.path} not found (optional; undocumented layouts drift)")
          else
            check(:fail, claim, "#{location.path} not found")
          end
        end

        # Opens nothing: a layer may be a file of credentials.
        def unreadable(location)
          "#{location.path} cannot be read" unless File.readable?(location.path)
        end

        def absence
          "#{base_dir} #{File.directory?(base_dir) ? "exists but holds none of the declared stores" : "does not exist"}"
        end

        def check(status, claim, detail) = Check.new(agent: self.class.agent_name, status:, claim:, detail:)

        def detail_for(location)
          return location.path if location.single_file || !location.glob

          count = location.files.size
          "#{location.path} (#{count} #{count == 1 ? "file" : "files"})"
        end
      end
    end
  end
end
