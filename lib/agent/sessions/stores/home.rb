# frozen_string_literal: true

module Agent
  module Sessions
    Home = Data.define(:path, :added, :archive)

    # A folder that agents' stores are under: the user's own home, or one that was added to it.
    # @api private
    class Home
      # In an archive, the folder for our own files: the lock, drafts, stamps and earlier states.
      OWN_FOLDER = ".agent-sessions"
      # The file in it that makes a folder an archive, and has the version of its layout.
      VERSION_FILE = "#{OWN_FOLDER}/version".freeze

      # The environment of an added home. +layout+ is the operating system whose folders it is taken to have.
      class Env < Hash
        attr_reader :home, :layout

        def initialize(home, folder, layout)
          super()
          @home = home
          @layout = layout
          update("HOME" => folder)
        end
      end

      def self.of(env) = env.is_a?(Env) ? env.home : at(HomeResolver.home_in(env), added: false)

      def self.at(path, added:) = new(path, added, archive?(path))

      def self.archive?(path) = !path.nil? && !path.b.include?("\0") && File.file?(File.join(path, VERSION_FILE))
    end
  end
end
