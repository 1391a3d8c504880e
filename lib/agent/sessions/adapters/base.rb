# frozen_string_literal: true

module Agent
  module Sessions
    module Adapters
      # Subclass this, declare the agent's store, and pass the class to {Catalog#register}.
      #
      # @example
      #   class Notebook < Agent::Sessions::Adapters::Base
      #     agent :notebook
      #     label "Notebook"
      #     homedir :notebook, entry: { paths: "~/.notebook" }
      #     store :books, dir: "books", glob: "*.jsonl", format: :jsonl
      #   end
      class Base
        extend Declarations
        include HomeExpansion
        include Enumeration
        include Verification

        # How much of a conversation a store can hold.
        FIDELITIES = %i[full messages metadata unsupported].freeze

        # @param env [#[], #to_h]
        def initialize(env: ENV)
          @env = env
        end

        # @return [Store]
        def locate
          Store.new(agent: self.class.agent_name, label: self.class.label_text, documented: self.class.documented_value,
                    verified_on: self.class.verified_on_date, effective: effective_layer, env_overrides:,
                    layers: all_layers, retention:, retention_source:, warnings:)
        end

        # @return [String] the directory that the layers are under
        def base_dir
          @base_dir ||= begin
            name, join = self.class.homedir_config.values_at(:name, :join)
            home = resolver.home(name).to_s
            join ? resolver.native.layer_path(home, join, nil) : home
          end
        end

        # @return [Integer, nil] the days after which the agent deletes a session
        def retention = nil

        # @return [Symbol] +:none+, +:default+ or +:setting+
        def retention_source = :none

        # @return [Array<String>] a new Array of the declared warnings
        def warnings = [*self.class.declared_warnings]

        # The adapters of the agent's further stores in the same home.
        # @api private
        def siblings = []

        # Each layer's declaration and its path.
        # @api private
        def layer_places = layer_configs.zip(layers.map(&:path))

        # @api private
        def environment = @env

        # @api private
        def layout = resolver.layout

        protected

        def own_layers = layers

        private

        def all_layers = siblings.reduce(layers) { |all, sibling| all + sibling.own_layers }

        def layers = @layers ||= self.class.store_configs.map { |config| resolve(config) }
        def primary_layer = layers.first
        def effective_layer = primary_layer
        def layer(kind) = layers.find { |location| location.kind == kind }

        def resolve(config)
          location(config, resolver.native.layer_path(base_dir, config[:dir] || config[:path], config[:env]))
        end

        def location(config, path)
          Location.new(kind: config[:kind], path:, format: config[:format], glob: config[:glob],
                       single_file: !config[:path].nil?)
        end

        def resolver
          @resolver ||= begin
            config = self.class.homedir_config
            HomeResolver.new(@env, entries: config[:entry] ? { config[:name] => injected_entry(config) } : {})
          end
        end

        def injected_entry(config)
          { label: self.class.label_text || config[:name].to_s, env: nil, verified_on: nil }.merge(config[:entry])
        end

        def env_overrides
          config = self.class.homedir_config
          of_layers = self.class.store_configs.map { |store| store[:env] }
          names = [resolver[config[:name]].env_override, *config[:report_env], *of_layers].compact.uniq
          names.map { |name| EnvOverride.new(name:, value: presence(@env[name])) }
        end

        def presence(value) = (value unless value.to_s.b.strip.empty?)

        # Only other gems' adapters call these, as they did in version 0.4.
        def env_active?(name) = !presence(@env[name]).nil?
        def escape_glob(path) = path.gsub(/[\\{}\[\]*?]/) { |character| "\\#{character}" }
        def read_json(path) = Native.read_json(path, listing_state)
      end
    end
  end
end
