# frozen_string_literal: true

source "https://rubygems.org"

gemspec

gem "minitest"
gem "rake"
gem "rbnacl"
gem "rbs"
gem "rubocop"
