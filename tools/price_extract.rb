# frozen_string_literal: true

require "json"

# The part of the genai-prices crate's data that the core builds in. Decoding all of it would take longer than the
# rest of a quick `usage`.
module PriceExtract
  ROOT = File.expand_path("..", __dir__)
  FOLDER = File.join(ROOT, "ext/agent_sessions_core/src/query/usage/prices/extract")
  MAKERS = %w[anthropic cohere cursor deepseek google meta minimax mistral moonshotai openai x-ai zhipuai].freeze
  # By reseller, the models that only it lists.
  RESOLD = { "openrouter" => %r{\Aanthropic/.*-fast\z} }.freeze
  MODEL_KEYS = %w[id match prices price_variants].freeze

  class << self
    def write
      data = File.read(File.join(crate_folder, "data/prices.json"), encoding: "UTF-8")
      providers = JSON.parse(data).filter_map { |provider| extract(provider) }
      # Unicode's digits make a pattern many times slower to compile.
      File.binwrite(File.join(FOLDER, "providers.json"), "[\n#{providers.join(",\n")}\n]\n".gsub("\\\\d", "[0-9]"))
      File.binwrite(File.join(FOLDER, "date.txt"), "#{data.scan(/verified (?:on )?(\d{4}-\d\d-\d\d)/i).flatten.max}\n")
    end

    private

    def crate_folder
      output = IO.popen(%w[cargo metadata --format-version 1 --locked], chdir: ROOT, encoding: "UTF-8", &:read)
      abort "cargo metadata failed." unless Process.last_status.success?
      File.dirname(JSON.parse(output)["packages"].find { |crate| crate["name"] == "genai-prices" }["manifest_path"])
    end

    # One model a line, so that a diff shows what changed. The crate needs a pattern for addresses; we never use it.
    def extract(provider)
      models = models_of(provider) or return
      head = JSON.generate({ **provider.slice("id", "name", "model_match"), "api_pattern" => "-" })
      %(#{head.chop},"models":[\n#{models.map { |model| JSON.generate(model.slice(*MODEL_KEYS)) }.join(",\n")}\n]})
    end

    def models_of(provider)
      id, models = provider.values_at("id", "models")
      return models.select { |model| RESOLD[id].match?(model["id"]) } if RESOLD.key?(id)

      # Google resells Claude.
      models.reject { |model| id != "anthropic" && model["id"].start_with?("claude") } if MAKERS.include?(id)
    end
  end
end
