# frozen_string_literal: true

module Agent
  module Sessions
    class CLI
      # What is worth reading in a tool's input or output, where that is JSON.
      # @api private
      module ToolText
        # The members of an input that say most about the call.
        TELLING_KEYS = %w[command cmd file_path filePath path target_file pattern query url description prompt].freeze
        OUTPUT_KEYS = %w[output contents content].freeze

        module_function

        def gist(input)
          fields = parsed(input)
          return input unless fields.is_a?(Hash)

          value = fields.values_at(*TELLING_KEYS).compact.first
          value ? Array(value).join(" ") : (input unless fields.empty?)
        end

        # Some stores keep a result as a list of text blocks, or as an object around the text.
        def output(text)
          case parsed(text)
          in [Hash, *] => blocks if blocks.all? { |block| block.is_a?(Hash) && block["type"] && block["text"] }
            blocks.map { |block| block["text"] }.join
          in Hash => fields if (key = OUTPUT_KEYS.find { |name| fields[name].is_a?(String) })
            rest = fields.except(key)
            [fields[key].chomp, *(JSON.generate(rest, allow_nan: true) if rest.any?)].join("\n")
          else text
          end
        end

        # Half a surrogate pair would parse to a String that is not valid.
        def parsed(text)
          JSON.parse(text) if text&.start_with?("{", "[") && !text.match?(/\\ud[89a-f]/i)
        rescue JSON::ParserError, EncodingError
          nil
        end
        private_class_method :parsed
      end
    end
  end
end
