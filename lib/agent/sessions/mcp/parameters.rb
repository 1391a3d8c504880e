# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      # A tool's arguments: the JSON Schema that a model reads, and the check against that same schema.
      # @api private
      class Parameters
        LONGEST = 2000

        def initialize
          @properties = {}
          @required = []
        end

        def add(name, type, description, required: false, **rules)
          @properties[name] = { type: type.to_s, description:, **rules }
          @required << name if required
        end

        def schema = { type: "object", properties: @properties, required: @required, additionalProperties: false }

        # The arguments by name, with their defaults. Models often send null for what they mean to leave out.
        def read(arguments)
          given = arguments.compact.transform_keys { |name| name.scrub.to_sym }
          known = @properties.keys
          raise Refusal, "Unknown argument. This tool takes: #{known.join(", ")}." if (given.keys - known).any?

          (@required | given.keys).each do |name|
            rules = @properties[name]
            raise Refusal, "#{name} must be #{expected(rules)}." unless fits?(given[name], rules)
          end
          @properties.transform_values { |rules| rules[:default] }.merge(given)
        end

        private

        def fits?(value, rules)
          case rules[:type]
          when "string" then text?(value) && rules.fetch(:enum, [value]).include?(value)
          when "integer" then value.is_a?(Integer) && value.between?(rules[:minimum], rules[:maximum])
          when "boolean" then [true, false].include?(value)
          else value.is_a?(Array) && !value.empty? && value.all? { |item| fits?(item, rules[:items]) }
          end
        end

        def text?(value)
          value.is_a?(String) && value.valid_encoding? && value.size.between?(1, LONGEST) && !value.include?("\0")
        end

        def expected(rules)
          case rules[:type]
          when "string" then rules[:enum] ? "one of #{rules[:enum].join(", ")}" : "text of 1 to #{LONGEST} characters"
          when "integer" then "a whole number from #{rules[:minimum]} to #{rules[:maximum]}"
          when "boolean" then "true or false"
          else "a list whose items are each #{expected(rules[:items])}"
          end
        end
      end
    end
  end
end
