# frozen_string_literal: true

module Agent
  module Sessions
    # Private helpers for a class that keeps an environment in +@env+.
    module HomeExpansion
      private

      def home = HomeResolver.home_in(@env) || raise(HomeNotResolvable, "HOME is not resolvable")

      def expand(path) = HomeResolver.new(@env).native.expand(path)
    end
  end
end
