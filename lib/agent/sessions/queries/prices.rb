# frozen_string_literal: true

module Agent
  module Sessions
    # The built-in list prices, with a user's own on top.
    class Prices
      # The day as of which the built-in prices hold.
      DATE = Date.iso8601(Native::PRICES_DATE)
      # What a model can be given: dollars for a million tokens, and for a thousand +web_searches+.
      KEYS = %w[input cache_read cache_creation cache_creation_1h output web_searches].freeze
      # The dearest price that is taken for one.
      MOST = 1_000_000

      # @param prices [Prices, Hash, String, Pathname, nil]
      # @return [Prices] +prices+ itself, or those made from it
      def self.from(prices) = prices.is_a?(self) ? prices : new(prices)

      # Also starts to decode the built-in prices on another core, since whoever asks is about to need them.
      # @param own [Hash, String, Pathname, nil] by model, a Hash of {KEYS}; or the path of a JSON file of that
      # @raise [ArgumentError] if the prices cannot be read, or are not of that form
      def initialize(own = nil)
        @source = own.is_a?(Hash) ? "prices" : own.to_s
        models = own.nil? || own.is_a?(Hash) ? own.to_h : read(own)
        @own = models.map { |model, prices| [model.to_s, checked(model.to_s, prices)] }
        Native.load_prices_ahead
      end

      # @return [Array<String>] the models that the user gave prices for
      def models = @own.map(&:first)

      # @api private
      def native = @own

      private

      def read(path)
        models = JSON.parse(File.read(path, mode: "r:bom|utf-8"))
        models.is_a?(Hash) ? models : refuse("not a JSON object of models and their prices")
      rescue JSON::ParserError, EncodingError => e
        refuse("not valid JSON (#{e.message.scrub[0, 80]})")
      rescue SystemCallError => e
        refuse("could not be read (#{e.class.new.message})")
      end

      def checked(model, prices)
        refuse("#{model.inspect} needs an object with #{KEYS.join(", ")}") unless prices.is_a?(Hash)
        prices = prices.transform_keys(&:to_s)
        prices.each do |key, price|
          unless KEYS.include?(key)
            refuse("#{model.inspect} has the unknown key #{key.inspect} (use #{KEYS.join(", ")})")
          end
          refuse("#{key} of #{model.inspect} must be a number from 0 to #{MOST}") unless price?(price)
        end
        refuse("#{model.inspect} needs both input and output") unless prices.key?("input") && prices.key?("output")
        KEYS.map { |key| prices[key]&.to_f }
      end

      def price?(value) = value.is_a?(Numeric) && value.real? && (0..MOST).cover?(value)

      def refuse(reason) = raise(ArgumentError, "#{@source}: #{reason}")
    end
  end
end
