# frozen_string_literal: true

require "fileutils"
require "minitest/autorun"
require "open3"
require "tmpdir"

# Installs the gem as a user would, and runs it away from the checkout.
# Set CARGO_TARGET_DIR to reuse compiled dependencies, as `make test-install` does.
class InstallTest < Minitest::Test
  ROOT = File.expand_path("../../..", __dir__)
  GEMSPEC = "chacha20blake3.gemspec"
  PROGRAM = <<~RUBY
    require "chacha20blake3"
    cipher = ChaCha20Blake3::Cipher.new(ChaCha20Blake3.generate_key)
    puts cipher.open(cipher.seal("installed")), $LOADED_FEATURES.grep(/chacha20blake3/)
  RUBY

  def setup
    @directory = File.realpath(Dir.mktmpdir)
    @env = ENV.keys.grep(/\A(BUNDLE|RUBYOPT|RUBYLIB|MAKE)/).to_h { [_1, nil] }
    @env["GEM_HOME"] = File.join(@directory, "gems")
  end

  def teardown = FileUtils.remove_entry(@directory)

  def test_from_a_built_gem
    package = File.join(@directory, "built.gem")
    sh RbConfig.ruby, "-S", "gem", "build", GEMSPEC, "--output", package, chdir: ROOT
    sh RbConfig.ruby, "-S", "gem", "install", "--local", "--install-dir", @env["GEM_HOME"], package

    assert_installed sh(RbConfig.ruby, "-e", PROGRAM)
    refute_empty Dir.glob("gems/gems/chacha20blake3-*/ruby/sig/*.rbs", base: @directory)
  end

  def test_from_a_git_url_in_a_gemfile
    File.write(File.join(@directory, "Gemfile"), %(gem "chacha20blake3", git: "file://#{repository}"\n))
    sh RbConfig.ruby, "-S", "bundle", "install"

    assert_installed sh(RbConfig.ruby, "-rbundler/setup", "-e", PROGRAM)
  end

  private

  # A repository of the working tree, so that the test sees changes that are not yet committed.
  def repository
    path = File.join(@directory, "repository")
    [GEMSPEC, *Gem::Specification.load(File.join(ROOT, GEMSPEC)).files].each do |file|
      FileUtils.mkdir_p(File.dirname(File.join(path, file)))
      FileUtils.cp(File.join(ROOT, file), File.join(path, file))
    end
    git = %w[git -c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false]
    [%w[init], %w[add .], %w[commit -m Test]].each { sh(*git, *_1, chdir: path) }
    path
  end

  def assert_installed(output)
    result, *loaded = output.lines(chomp: true)
    assert_equal "installed", result
    assert_equal 1, loaded.grep(/\.#{RbConfig::CONFIG['DLEXT']}\z/).size
    assert_empty loaded.reject { _1.start_with?(@env["GEM_HOME"]) }, "loaded from outside the install"
  end

  def sh(*command, chdir: @directory)
    output, errors, status = Open3.capture3(@env, *command, chdir:)
    assert_predicate status, :success?, "#{command.join(' ')}\n#{output}#{errors}"
    output
  end
end
