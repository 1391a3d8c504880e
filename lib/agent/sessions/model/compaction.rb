# frozen_string_literal: true

module Agent
  module Sessions
    # The point at which earlier messages gave way to a summary.
    # +replaced_count+ is +nil+ where the log does not say how many.
    Compaction = Data.define(:at, :replaced_count, :raw)
  end
end
