# frozen_string_literal: true

# Times each standard cipher beside the same one in OpenSSL or RbNaCl.

require "chacha20blake3"
require "openssl"
require_relative "rivals"

SIZES = { "64 B" => 64, "16 KiB" => 16 << 10, "1 MiB" => 1 << 20 }.freeze
THREADS = ChaCha20Blake3.threads

Harness.note "Ruby #{RUBY_VERSION}, #{OpenSSL::OPENSSL_LIBRARY_VERSION}."
Harness.note "`make bench-ruby-algorithms` has no peer for AES-GCM-SIV, " \
             "which OpenSSL has only from version 3.2."

peers = %w[aes-256-gcm aes-128-gcm chacha20-poly1305].to_h { [_1, { "OpenSSL" => Rivals::OpenSsl.new(_1) }] }
peers["xchacha20-poly1305"] = Rivals::Sodium.load ? { "RbNaCl" => Rivals::Sodium.new } : {}
peers["aes-256-gcm-siv"] = {}

%w[encrypt decrypt].product(peers.keys, SIZES.to_a) do |operation, algorithm, (label, size)|
  rivals = { "Ours" => Rivals::Ours.new(THREADS, algorithm:), **peers[algorithm] }
  rivals["Ours, 1 thread"] = Rivals::Ours.new(1, algorithm:) if size >= 1 << 20
  Harness.record("Ruby #{RUBY_VERSION[/\d+\.\d+/]}: #{operation}, standard ciphers",
                 rivals.transform_values { _1.timer(operation, size, 0) },
                 row: "#{algorithm}, #{label}", bytes: size)
end
