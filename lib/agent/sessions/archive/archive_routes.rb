# frozen_string_literal: true

module Agent
  module Sessions
    # Where a store's files go in an archive: where they would be in a home with no variable set.
    # @api private
    class ArchiveRoutes
      # What the variables that move many programs' folders stand for.
      GENERAL = { "XDG_CONFIG_HOME" => ".config", "XDG_DATA_HOME" => ".local/share", "APPDATA" => "AppData/Roaming",
                  "LOCALAPPDATA" => "AppData/Local", "HOME" => "" }.freeze

      # +nowhere+ is a folder that does not exist, so that nothing on disk bears on where a store would be.
      def initialize(adapter, nowhere)
        @adapter = adapter
        @nowhere = nowhere
        @usual = adapter.class.new(env: Home::Env.new(Home.new(nowhere, true, false), nowhere, adapter.layout))
      end

      # Pairs of a path in the source and one within the archive.
      def to_a
        own = [*layers, [@adapter.base_dir, @usual.base_dir], program_folder]
        inside = own.select { |_, to| to.start_with?("#{@nowhere}/") }
        inside.map { |from, to| [from, to.delete_prefix("#{@nowhere}/")] } + general
      end

      private

      def layers
        @adapter.layer_places.flat_map do |config, path|
          name = config[:dir] || config[:path]
          like = @usual.layer_places.find do |other, _|
            other.values_at(:dir, :path) == config.values_at(:dir, :path) && other[:glob] == config[:glob]
          end
          next [[path.delete_suffix("/#{name}"), @usual.base_dir]] if config[:dir] && path.end_with?("/#{name}")

          like && (config[:dir] || like.first[:kind] == config[:kind]) ? [[path, like.last]] : []
        end
      end

      # A store that is deep in its program's folder may have parts elsewhere in it.
      def program_folder
        depth = @adapter.class.homedir_config[:join].to_s.split("/").size
        [@adapter, @usual].map { |adapter| File.dirname(adapter.base_dir, depth) }
      end

      def general
        values = { **@adapter.environment.to_h, "HOME" => HomeResolver.home_in(@adapter.environment) }
        GENERAL.filter_map { |name, place| [values[name], place] if File.absolute_path?(values[name].to_s) }
      end
    end
  end
end
