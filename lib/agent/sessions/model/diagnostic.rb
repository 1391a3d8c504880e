# frozen_string_literal: true

module Agent
  module Sessions
    # A reader's warning with its +kind+: +:unreadable+, +:damaged+, +:unfinished+, +:unrecognized+ or +:unresolved+.
    # +cause+ is the text without its place in the log, where many places can share one.
    # @api private
    Diagnostic = Data.define(:kind, :text, :cause)
  end
end
