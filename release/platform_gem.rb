# frozen_string_literal: true

# Packs the precompiled gem: the source gem, with built extensions in place of its Rust.
#
#   ruby release/platform_gem.rb DIRECTORY-WITH-EXTENSIONS OUTPUT-DIRECTORY

require "fileutils"
require "rubygems/package"

stage, output = ARGV.map { File.expand_path(_1) }
root = File.expand_path("..", __dir__)
spec = Gem::Specification.load(File.join(root, "chacha20blake3.gemspec")).dup

extensions = Dir.glob("ruby/lib/chacha20blake3/*/chacha20blake3.#{RbConfig::CONFIG['DLEXT']}", base: stage)
abort "no extensions in #{stage}" if extensions.empty?
oldest, newest = extensions.map { Gem::Version.new(File.basename(File.dirname(_1))) }.minmax

sources = spec.files.grep_v(%r{\A(Cargo\.|crates/|bench/)})
sources.each do |file|
  FileUtils.mkdir_p(File.dirname(File.join(stage, file)))
  FileUtils.cp(File.join(root, file), File.join(stage, file))
end

spec.extensions = []
spec.requirements = []
spec.files = sources + extensions
spec.required_ruby_version = [">= #{oldest}", "< #{newest.to_s.succ}.dev"]

cpu, system_name = Gem::Platform.local.to_a
if system_name == "linux"
  # Plain "linux" would also match Alpine, where this build cannot load. Older RubyGems ignore "gnu".
  spec.platform = Gem::Platform.new([cpu, system_name, "gnu"])
  spec.required_rubygems_version = ">= 3.3.22"
else
  # Without the system's version, which would tie the gem to one release of macOS.
  spec.platform = Gem::Platform.new([cpu, system_name])
end

Dir.chdir(stage) { Gem::Package.build(spec, false, false, File.join(output, spec.file_name)) }
