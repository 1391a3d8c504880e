# frozen_string_literal: true

module Agent
  module Sessions
    module MCP
      # The terms of a search, which are looked for a second time in redacted text. Were a match in the log enough,
      # a caller could guess a secret a character at a time.
      # @api private
      class Query
        BEFORE = 80
        EXCERPT_BYTES = 320

        # A message that holds some of the terms, in its redacted form.
        Hit = Data.define(:index, :at, :place, :terms, :excerpt)

        attr_reader :terms

        def initialize(text, places)
          @terms = text.scan(/"([^"]*)"|([^\s"]+)/).flatten.compact.grep(/\S/).uniq
          raise Refusal, "query must have from 1 to 20 words or phrases." unless terms.size.between?(1, 20)

          @patterns = terms.map { |term| Regexp.new(Regexp.escape(term), Regexp::IGNORECASE) }
          @places = places
        end

        # The hits among the messages at +indexes+; none unless together they hold every term.
        def hits(reader, indexes, shield)
          last = [indexes.max, shield.learn(reader.session).messages - 1].min
          found = []
          reader.each_message.with_index do |message, index|
            break if index > last

            found << hit(message, index, shield) if indexes.include?(index)
          end
          found.compact.then { |hits| hits.flat_map(&:terms).uniq.size == terms.size ? hits : [] }
        end

        private

        def hit(message, index, shield)
          texts = message.parts.flat_map { |part| texts_of(part, message.role, shield) }
          matches = texts.map do |place, text|
            # A match in a placeholder's own letters would tell that the secret has them too.
            searched = text.gsub(Shield::PLACEHOLDER) { |placeholder| "\0" * placeholder.size }
            [place, text, @patterns.to_h { |pattern| [pattern, searched.index(pattern)] }.compact]
          end
          place, text, starts = matches.max_by { |match| match.last.size }
          return if starts.nil? || starts.empty?

          Hit.new(index, message.at, place, matches.flat_map { _1.last.keys }.uniq, excerpt(text, starts.values.first))
        end

        def texts_of(part, role, shield)
          placed = places_of(part, role).select { |place, text| text && @places.include?(place) }
          placed.map do |place, text|
            hidden = shield.hide(text, part.type)
            [place, place == :tools ? values_of(hidden) : hidden]
          end
        end

        def places_of(part, role)
          case [part.type, role]
          in [:tool_use | :tool_result, _] | [:text, :tool] then [[:tools, part.text], [:tools, part.name]]
          in [:thinking, _] then [[:thinking, part.text]]
          in [:text, :assistant] then [[:replies, part.text]]
          in [:text, :user] then [[:prompts, part.unwrapped], [:context, (part.text if part.text != part.unwrapped)]]
          else [[:context, part.text]]
          end
        end

        # Of a tool's JSON, only the values are text.
        def values_of(text, levels = 3)
          return text unless levels.positive? && text.start_with?("{", "[")

          scalars(JSON.parse(text, allow_duplicate_key: true)).map { values_of(_1.to_s.scrub, levels - 1) }.join("\n")
        rescue JSON::ParserError
          text
        end

        def scalars(value)
          value = value.values if value.is_a?(Hash)
          value.is_a?(Array) ? value.flat_map { |item| scalars(item) } : [value]
        end

        def excerpt(text, at)
          from = [at - BEFORE, 0].max
          shown = Quoting.start(text[from, EXCERPT_BYTES], EXCERPT_BYTES)
          "#{"…" if from.positive?}#{shown.split.join(" ")}#{"…" if from + shown.size < text.size}"
        end
      end
    end
  end
end
