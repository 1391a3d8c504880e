# frozen_string_literal: true

desc "Renew the built-in prices from the locked release of the genai-prices crate"
task :prices do
  require_relative "../tools/price_extract"
  PriceExtract.write
end
