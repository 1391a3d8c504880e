# frozen_string_literal: true

# Reruns any test with a harsher garbage collector.
# GC_STRESS=1 collects at every allocation, which is very slow; GC_COMPACT=1 moves every object that can move.
module Collector
  def before_setup
    super
    if ENV["GC_COMPACT"]
      GC.auto_compact = true
      GC.compact
    end
    # As a flag, 1 stands for minor collections only.
    GC.stress = 1 if ENV["GC_STRESS"]
  end

  def after_teardown
    GC.stress = false
    super
  end
end
