# frozen_string_literal: true

module Agent
  module Sessions
    # The user's own home and those that are added to it, each with the adapters that read it.
    # @api private
    class Homes
      VARIABLE = "AGENT_SESSIONS_HOMES"
      # What shows that a home may be from each system. Linux has nothing of its own.
      LAYOUTS = { linux: ".", macos: "Library/Application Support", windows: "AppData" }.freeze

      # +added+ may be +false+, for the user's own alone. An archive's +earlier+ states are homes too.
      def initialize(env, added = nil, earlier: %w[fuller], except: nil)
        @env = env
        @earlier = earlier
        @own = Home.of(env)
        @added = added == false ? [] : existing([added, named_by(env)].flatten.compact, except)
      end

      # An adapter for each store of the agent, the user's own first.
      def adapters(agent)
        others = (@others ||= other_envs).map { |env| Sessions.adapter(agent, env:) }
        distinct = others.size > 1 ? others.uniq { |adapter| adapter.locate.layers.map(&:path) } : others
        [Sessions.adapter(agent, env: @env), *distinct].flat_map do |adapter|
          [adapter, *(adapter.siblings if adapter.respond_to?(:siblings))]
        end
      end

      # Pairs of an agent's name and an adapter, for each store of +agents+.
      def named_adapters(agents) = agents.flat_map { |agent| [agent].product(adapters(agent)) }

      private

      def named_by(env) = env[VARIABLE].to_s.b.split(File::PATH_SEPARATOR).reject { |path| path.strip.empty? }

      def existing(folders, except)
        paths = folders.map { |folder| expand(folder) }.reject { |path| except && same?(path, except) }
        missing = paths.find { |path| !File.directory?(path) }
        if missing
          raise HomeNotFound, "the home #{missing.scrub} #{File.exist?(missing) ? "is not a folder" : "does not exist"}"
        end

        paths.uniq { |path| File.realpath(path) }.map { |path| Home.at(path, added: true) }
      end

      # A variable's value has been through no shell, so it may still begin with a tilde.
      def expand(folder)
        path = File.path(folder)
        raise HomeNotFound, "an added home needs a path" if path.empty?

        Workspace.expand(path.start_with?("~/") ? HomeResolver.new(@env).native.expand(path) : path)
      end

      def same?(path, other) = path == other || File.identical?(path, other)

      def other_envs
        places = [@own, *@added].flat_map do |home|
          folders = [*(home.path if home.added || home.archive), *earlier_states(home)]
          folders.map { |folder| [home, folder] }
        end
        places.flat_map do |home, folder|
          layouts = LAYOUTS.select { |_, sign| File.directory?(File.join(folder, sign)) }.keys
          layouts.map { |layout| Home::Env.new(home, folder, layout) }
        end
      end

      def earlier_states(home)
        return [] unless home.archive

        ArchiveFolder.check_version(home.path)
        names = Dir.glob("#{Home::OWN_FOLDER}/{#{@earlier.join(",")}}/*", base: home.path)
        names.map { |name| File.join(home.path, name) }
      end
    end
  end
end
