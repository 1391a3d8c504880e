# frozen_string_literal: true

module Agent
  module Sessions
    # The version of the gem.
    VERSION = "0.6.0"
  end
end
