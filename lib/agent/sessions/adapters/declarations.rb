# frozen_string_literal: true

module Agent
  module Sessions
    module Adapters
      # What an adapter says about its agent, in its class body. Declarations are not inherited.
      module Declarations
        # @return [Symbol, nil]
        attr_reader :agent_name
        # @return [String, nil]
        attr_reader :label_text
        # @return [Boolean, Symbol, nil]
        attr_reader :documented_value
        # @return [Date, nil]
        attr_reader :verified_on_date
        # @return [Array<String>, nil]
        attr_reader :declared_warnings

        # @return [Symbol]
        def fidelity_value = @fidelity_value || :unsupported

        # @return [Hash{Symbol => Object}]
        def homedir_config = @homedir_config || raise(Error, "#{inspect} declares no homedir")

        # @return [Array<Hash{Symbol => Object}>]
        def store_configs = @store_configs || raise(Error, "#{inspect} declares no store")

        # Override this to make the agent's sessions readable.
        # @return [Class, nil] a subclass of {Readers::Base}
        def reader_class = nil

        private

        def agent(name) = @agent_name = name
        def label(text) = @label_text = text
        def documented(value) = @documented_value = value
        def verified_on(date) = @verified_on_date = Date.parse(date)
        def warning(message) = (@declared_warnings ||= []) << message

        def fidelity(value)
          unless Base::FIDELITIES.include?(value)
            raise ArgumentError, "fidelity #{value.inspect} must be one of #{Base::FIDELITIES.join(", ")}"
          end

          @fidelity_value = value
        end

        def homedir(name, join: nil, report_env: [], entry: nil)
          @homedir_config = { name:, join:, report_env:, entry: }
        end

        def store(kind, format:, dir: nil, path: nil, glob: nil, env: nil, optional: false)
          raise ArgumentError, "store #{kind.inspect} needs exactly one of dir: or path:" if dir.nil? == path.nil?

          (@store_configs ||= []) << { kind:, format:, dir:, path:, glob:, env:, optional: }
        end
      end
    end
  end
end
