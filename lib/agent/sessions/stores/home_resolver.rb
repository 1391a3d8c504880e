# frozen_string_literal: true

require "rbconfig"

module Agent
  module Sessions
    # Finds programs' directories in one environment, by the rules of one operating system.
    class HomeResolver
      # One program's directory: the variable that overrides it, and a custom +paths:+ as JSON.
      Entry = Data.define(:name, :env_override, :paths)

      # The rules that this machine follows.
      HOST_OS = { /darwin/ => :macos, /mswin|mingw/ => :windows }
                .find { |pattern, _| pattern.match?(RbConfig::CONFIG["host_os"]) }&.last || :linux

      # On Windows the agents go by +USERPROFILE+, while a shell such as MSYS2's has a +HOME+ of its own.
      # @api private
      def self.home_set_in(env, os: HOST_OS)
        [*("USERPROFILE" if os == :windows), "HOME"].map { |name| env[name].to_s }.find { |home| !home.b.strip.empty? }
      end

      # @return [String, nil] on Windows +USERPROFILE+, then +HOME+, or else the account's home directory if it has one
      def self.home_in(env, os: HOST_OS)
        home_set_in(env, os:) || Dir.home
      rescue ArgumentError
        nil
      end

      # @param env [#[], #to_h]
      # @param os [Symbol] +:macos+, +:linux+ or +:windows+
      # @param entries [Hash{Symbol => Hash}] definitions, with +paths:+ and +env:+, in place of the built-in ones
      def initialize(env, os: HOST_OS, entries: {})
        @env = env
        @os = os
        @entries = entries
      end

      # @return [Entry]
      def [](name)
        custom = @entries[name] or return Entry.new(name, Native::Env.variable_of(name.to_s), nil)
        Entry.new(name, custom[:env], JSON.generate(custom.fetch(:paths)))
      end

      # @return [Pathname] the override, else the first candidate that exists, else the first
      def home(name) = self[name].then { |entry| Pathname.new(native.home(name.to_s, entry.env_override, entry.paths)) }

      # @return [Array<Pathname>]
      def candidates(name) = native.candidates(name.to_s, self[name].paths).map { |path| Pathname.new(path) }

      # @api private
      def native
        @native ||= Native::Env.new({ **@env.to_h, "HOME" => self.class.home_in(@env, os: @os) }.flatten, @os, layout)
      end

      # The operating system whose folders the home has.
      # @api private
      def layout = @env.is_a?(Home::Env) ? @env.layout : @os
    end
  end
end
