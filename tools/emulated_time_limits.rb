# frozen_string_literal: true

# The time limits of ../shared/hardening are for a real processor. Under an emulator, a case gets ten times as long.
module EmulatedTimeLimits
  SLOWNESS = 10

  def check(name, seconds: 10, **, &) = super(name, seconds: seconds * SLOWNESS, **, &)
end

# Loaded before the check, which reopens this module.
module Hardening
  singleton_class.prepend(EmulatedTimeLimits)
end
