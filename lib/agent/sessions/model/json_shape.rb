# frozen_string_literal: true

module Agent
  module Sessions
    # Gives a result the JSON that the command prints for it.
    module JsonShape
      # @api private
      def self.plain(value)
        case value
        when String, Symbol then utf8(value.to_s)
        when Hash then value.transform_keys { _1.is_a?(Symbol) ? _1.name : _1.to_s }.transform_values! { plain(_1) }
        when Array then value.map { |item| plain(item) }
        when JsonShape then value.as_json
        when Data then plain(value.to_h)
        when Time, Date then value.iso8601
        else value
        end
      end

      # @api private
      def self.utf8(text)
        return text if text.encoding == Encoding::UTF_8 && text.valid_encoding?

        text.dup.force_encoding(Encoding::UTF_8).scrub("?")
      end

      # @return [Hash{String => Object}, Array] made of only what JSON has
      def as_json(_options = nil) = JsonShape.plain(json_fields)

      # @return [String]
      def to_json(*state) = as_json.to_json(*state)

      private

      def json_fields = to_h
    end
  end
end
