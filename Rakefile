# frozen_string_literal: true

# Rake also loads rakelib/*.rake.
require "rake/testtask"
require_relative "tools/development_build"

desc "Build the extension for this Ruby"
task(:compile) { DevelopmentBuild.compile }

Rake::TestTask.new(test: :compile) do |task|
  task.description = "Run the Ruby tests"
  task.libs << "test"
  task.pattern = "test/**/*_test.rb"
end

task default: :test
