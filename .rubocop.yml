AllCops:
  TargetRubyVersion: 3.2
  NewCops: enable
  SuggestExtensions: false
  Exclude: [".toolchain/**/*", "fixtures/**/*", "fuzz/target/**/*", "pkg/**/*", "target/**/*", "tmp/**/*"]

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes

Style/Documentation:
  Exclude: ["test/**/*"]

# The keywords of the public API are fixed by version 0.4, and name themselves.
Metrics/ParameterLists:
  CountKeywordArgs: false

Metrics/AbcSize:
  Max: 30
  Exclude: ["test/**/*"]

Metrics/MethodLength:
  Max: 18
  Exclude: ["test/**/*"]

Metrics/CyclomaticComplexity:
  Max: 10

Metrics/PerceivedComplexity:
  Max: 10

Metrics/ClassLength:
  Max: 120
  Exclude: ["test/**/*"]

# It takes every enum_for to be for the method that it stands in.
Lint/ToEnumArguments:
  Exclude: ["lib/agent/sessions/readers/base.rb"]

# Ruby 3.3.0 cannot forward an anonymous block from inside another block.
Naming/BlockForwarding:
  Enabled: false

Naming/MethodParameterName:
  AllowedNames: [at, by, id, in, io, os, to]
