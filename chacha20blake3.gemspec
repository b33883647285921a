# frozen_string_literal: true

require_relative "ruby/lib/chacha20blake3/version"

Gem::Specification.new do |spec|
  spec.name = "chacha20blake3"
  spec.version = ChaCha20Blake3::VERSION
  spec.summary = "Fast authenticated encryption with ChaCha20-BLAKE3"
  spec.description = "The ChaCha20-BLAKE3 AEAD on a Rust core with AVX-512, AVX2 and NEON kernels. " \
                     "Large messages use every core, and keys are safe to share between threads and Ractors."
  spec.authors = ["The chacha20blake3 contributors"]
  spec.license = "MIT"
  spec.metadata["rubygems_mfa_required"] = "true"

  spec.required_ruby_version = ">= 3.1"
  spec.requirements = ["Rust (cargo)", "libclang"]
  spec.extensions = ["crates/ruby/extconf.rb"]
  spec.require_paths = ["ruby/lib"]

  # Cargo loads every member of the workspace, even those that it does not build.
  spec.files = Dir.glob(<<~GLOBS.split, base: __dir__)
    Cargo.{toml,lock} {crates,bench}/*/Cargo.toml {crates,bench}/*/**/*.rs crates/ruby/extconf.rb
    ruby/lib/**/*.rb ruby/sig/*.{rbs,yaml}
    README.md CHANGELOG.md LICENSE docs/*/*.md
  GLOBS
end
