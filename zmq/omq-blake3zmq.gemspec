# frozen_string_literal: true

require_relative "lib/omq/blake3zmq/version"

Gem::Specification.new do |spec|
  spec.name = "omq-blake3zmq"
  spec.version = OMQ::Blake3ZMQ::VERSION
  spec.summary = "BLAKE3ZMQ, a security mechanism for the OMQ ZeroMQ library"
  spec.description = "Encrypts and authenticates every ZMTP frame with X25519 and ChaCha20-BLAKE3."
  spec.authors = ["The chacha20blake3 contributors"]
  spec.license = "MIT"
  spec.metadata["rubygems_mfa_required"] = "true"

  spec.required_ruby_version = ">= 3.1"
  spec.add_dependency "chacha20blake3", "= #{spec.version}"
  spec.add_dependency "omq", "~> 0.28"
  spec.add_dependency "protocol-zmtp", "~> 0.10"

  spec.files = Dir.glob(%w[lib/**/*.rb sig/*.rbs LICENSE], base: __dir__)
end
