# frozen_string_literal: true

# Fails if a class, constant or method of the public API has no YARD comment.
require "yard"

YARD.parse("lib/**/*.rb")
objects = YARD::Registry.all(:module, :class, :constant, :method)
abort "YARD found nothing in lib/." if objects.empty?

# The comment on a class covers its constructor, and that on a method its aliases.
covered = ->(object) { object.type == :method && (object.constructor? || object.is_alias?) }
hidden = ->(object) { !object.root? && (object.tag(:api)&.text == "private" || hidden.call(object.parent)) }
bare = objects.select { |object| object.visibility == :public && object.docstring.all.strip.empty? }
              .reject { |object| covered.call(object) || hidden.call(object) }

abort "No YARD comment on:\n#{bare.map { |object| "#{object.path} (#{object.file})" }.join("\n")}" if bare.any?
puts "The public API is documented."
