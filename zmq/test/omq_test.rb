# frozen_string_literal: true

require_relative "test_helper"

begin
  require "omq"
rescue LoadError => e
  Minitest.after_run do
    warn "", "!" * 100,
         "NOT TESTED: the OMQ adapter and its guards, because Ruby #{RUBY_VERSION} #{e.message}.",
         "Install the omq gem (Ruby 3.3 or later), or put it on RUBYLIB.", "!" * 100
  end

  class OmqTest < ZmqTest
    def test_the_adapter = skip("OMQ cannot be loaded")
  end
else
  puts "Testing with omq #{OMQ::VERSION}, protocol-zmtp #{Protocol::ZMTP::VERSION}, async #{Async::VERSION}."
  Dir[File.join(__dir__, "omq/*_test.rb")].each { require _1 }
end
