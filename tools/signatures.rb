# frozen_string_literal: true

require "logger"
require "rbs"
require "rbs/test"
require "securerandom"
require "agent_sessions"

# Compares sig/ with the code that is loaded.
module Signatures
  # Ruby gives these to every Data and Struct class.
  GENERATED = %i[new [] members inspect keyword_init?].freeze
  # The registry gives these to each built-in adapter or reader.
  FROM_THE_REGISTRY = %i[native based_on].freeze

  # RBS would run an Enumerator to check its elements, and reading a session has effects.
  module LeaveEnumerators
    def value(object, type)
      enumerator = type.is_a?(RBS::Types::ClassInstance) && type.name.to_s == "::Enumerator"
      enumerator ? object.is_a?(Enumerator) : super
    end
  end

  # Tests pass wrong arguments on purpose, so a call that raises is not checked. A mismatch is
  # collected, since raising it could be rescued.
  module Collect
    def call(receiver, trace)
      return if trace.method_call.exception? || Thread.current[:checking_signature]

      begin
        Thread.current[:checking_signature] = true
        Signatures.checked << trace.method_name
        super
      rescue RBS::Test::Tester::TypeError => e
        Signatures.mismatches["#{self_class} #{trace.method_name}"] ||= e.message.scrub[0, 500]
      ensure
        Thread.current[:checking_signature] = false
      end
    end
  end

  class << self
    def checked = @checked ||= Set.new
    def mismatches = @mismatches ||= {}

    # @return [Array<String>] the classes and public methods that have no signature
    def missing
      modules.flat_map { |mod| signed?(mod) ? missing_methods(mod) : [mod.name] }
    end

    # Has RBS's runtime checker look at every call from now on.
    def watch
      RBS::Test::TypeCheck.prepend(LeaveEnumerators)
      RBS::Test::Tester::MethodCallTester.prepend(Collect)
      modules.each { |mod| tester.install!(mod, sample_size: 20, unchecked_classes: []) }
    end

    private

    def tester
      @tester ||= begin
        loader = RBS::EnvironmentLoader.new
        loader.add(library: "date")
        loader.add(path: Pathname(File.expand_path("../sig", __dir__)))
        RBS::Test::Tester.new(env: RBS::Environment.from_loader(loader).resolve_type_names)
      end
    end

    def type_name(mod) = RBS::TypeName.parse("::#{mod.name}")

    def signed?(mod) = tester.env.module_name?(type_name(mod))

    # A built-in agent's class needs no signature unless it adds to what the registry gives it.
    def plain_built_in?(mod)
      Agent::Sessions::Native::BUILT_IN.values.any? { |agent| mod.name.end_with?("::#{agent.class_name}") } &&
        mod.is_a?(Class) && mod.public_instance_methods(false).empty? && mod.constants(false).empty?
    end

    # Looking at each constant loads what is autoloaded.
    def modules(root = Agent::Sessions)
      inner = root.constants(false).map { |name| root.const_get(name) }.grep(Module)
      inner.reject! { |mod| plain_built_in?(mod) && !signed?(mod) }
      [root, *inner.select { |mod| mod.name.start_with?("#{root.name}::") }.flat_map { |mod| modules(mod) }].uniq
    end

    def missing_methods(mod)
      instance = mod.public_instance_methods(false) - tester.builder.build_instance(type_name(mod)).methods.keys
      singleton = mod.singleton_methods(false) - tester.builder.build_singleton(type_name(mod)).methods.keys
      instance.map { |name| "#{mod}##{name}" } + (singleton - GENERATED - FROM_THE_REGISTRY).map { "#{mod}.#{_1}" }
    end
  end
end
