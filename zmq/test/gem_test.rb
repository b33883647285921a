# frozen_string_literal: true

require_relative "test_helper"

class GemTest < ZmqTest
  def test_the_built_gem_is_whole_and_pinned_to_the_core
    require "rubygems/package"
    Dir.mktmpdir do |dir|
      build = ["-rrubygems/gem_runner", "-e", "Gem::GemRunner.new.run(ARGV)", "build",
               "omq-blake3zmq.gemspec"]
      output, status = Open3.capture2e(RbConfig.ruby, *build, "-o", "#{dir}/built.gem", chdir: "#{ROOT}/zmq")
      assert_predicate status, :success?, output

      package = Gem::Package.new("#{dir}/built.gem")
      assert_includes package.spec.dependencies,
                      Gem::Dependency.new("chacha20blake3", "= #{ChaCha20Blake3::VERSION}")
      assert_empty Dir.glob("{lib,sig}/**/*.*", base: "#{ROOT}/zmq") - package.contents

      package.extract_files("#{dir}/gem")
      paths = ["-I#{dir}/gem/lib", "-I#{ROOT}/ruby/lib"]
      assert system(RbConfig.ruby, *paths, "-e", "require 'omq/blake3zmq/protocol'")
    end
  end
end
