# frozen_string_literal: true

desc "Check sig/: that it is valid and complete, and that it fits the calls made by the tests (Ruby 4.0)"
task rbs: %w[rbs:validate rbs:test]

namespace :rbs do
  task(:validate) { ruby "-S", "rbs", "-r", "date", "-I", "sig", "validate" }

  task test: :compile do
    # The checker slows and remembers every call, which spoils tests of time, memory and great volume.
    tests = FileList["test/**/*_test.rb"].exclude(%r{/damage/}, /guest|planted|replay|archived_samples|recent/)
    ruby "-Ilib", "-Itest", "tools/typed_tests.rb", *tests
  end
end
