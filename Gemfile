# frozen_string_literal: true

source "https://rubygems.org"

gemspec

gem "minitest", ">= 5.16"
gem "rake", ">= 13.0"
gem "rbs", ">= 2.8"
