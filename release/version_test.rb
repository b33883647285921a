# frozen_string_literal: true

require "json"
require "minitest/autorun"

# Everything has the version of the cargo workspace. The Python package takes that of its crate.
class VersionTest < Minitest::Test
  Dir.chdir(File.expand_path("..", __dir__))
  VERSION = File.read("Cargo.toml")[/^version = "(.*)"/, 1]

  def test_the_crates
    metadata = JSON.parse(`cargo metadata --no-deps --format-version 1`)
    assert_equal [VERSION], metadata["packages"].map { _1["version"] }.uniq
    # Only the core is published. For the bridge, a path is enough.
    needs = metadata["packages"].flat_map { _1["dependencies"] }.select { _1["name"] == "chacha20blake3" }
    assert_equal ["^#{VERSION}"], needs.map { _1["req"] }.uniq
  end

  def test_the_gems
    %w[chacha20blake3.gemspec zmq/omq-blake3zmq.gemspec].each do |path|
      assert_equal VERSION, Gem::Specification.load(File.expand_path(path)).version.to_s, path
    end
  end

  def test_the_python_package
    assert_includes read("pyproject.toml"), 'dynamic = ["version"]'
  end

  def test_the_changelog
    assert_equal VERSION, read("CHANGELOG.md")[/^## (\d\S*)/, 1]
  end

  def test_the_install_commands
    pages = Dir["README.md", "docs/*/*.md"].map { read(_1) }
    assert_equal [VERSION], pages.join.scan(/(?:chacha20blake3|omq-blake3zmq)-([\d.]+)\.gem/).flatten.uniq
  end

  private

  def read(path) = File.read(path, encoding: "UTF-8")
end
