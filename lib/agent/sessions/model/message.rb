# frozen_string_literal: true

module Agent
  module Sessions
    Message = Data.define(:role, :at, :parts, :raw, :usage, :model)

    # One message of a conversation, in the same shape for every agent.
    class Message
      include JsonShape

      # The values of +role+.
      ROLES = %i[user assistant system tool unknown].freeze

      def initialize(role:, at:, parts:, raw:, usage: nil, model: nil)
        raise ArgumentError, "role #{role.inspect} must be one of #{ROLES.join(", ")}" unless ROLES.include?(role)

        super
      end

      alias stored_raw raw
      private :stored_raw

      # The record as the agent wrote it. It is parsed on first use, from bytes that the message keeps.
      # @return [Hash]
      def raw
        stored = stored_raw
        stored.is_a?(Native::Raw) ? stored.to_hash : stored
      end

      # @return [String] the text parts, joined with nothing between them
      def text
        joined = +""
        parts.each { |part| joined << part.text.to_s if part.type == :text }
        joined
      end

      # @return [String, nil] what the person typed, without injected parts and wrappers
      def prompt
        return unless role == :user

        typed = parts.reject(&:delegated?).filter_map(&:unwrapped).join
        typed if typed.b.match?(/\S/)
      end

      # @return [Boolean] whether the person typed anything in this message
      def prompt? = !prompt.nil?

      # @return [Hash{Symbol => Object}]
      def to_h(&) = super(&nil).merge!(raw:).to_h(&)

      # @return [Array]
      def deconstruct = to_h.values

      # @return [Hash{Symbol => Object}]
      def deconstruct_keys(keys) = super.tap { |found| found[:raw] = raw if found.key?(:raw) }

      # One value of {#raw}, without parsing the rest.
      # @api private
      def raw_at(*keys)
        stored = stored_raw
        return stored.peek(keys) if stored.is_a?(Native::Raw)

        keys.reduce(stored) { |value, key| value[key] if value.is_a?(Hash) }
      end

      private

      def json_fields = { role:, at:, model:, text:, parts:, usage: }
    end
  end
end
