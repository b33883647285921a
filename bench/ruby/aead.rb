# frozen_string_literal: true

# Times one message a call, beside OpenSSL and RbNaCl.
#
#   [OLD_GEM=/path/to/lib] [SIZES="64 4096"] ruby -I ruby/lib bench/ruby/aead.rb [OPERATION...]
#
# OLD_GEM is the load path of an earlier chacha20blake3 gem, built for this Ruby.

require "chacha20blake3"
require "openssl"
require_relative "rivals"

CHOSEN_SIZES = ENV["SIZES"]&.split&.map { Integer(_1) }
MANY_SIZES = [64, 256, 1 << 10, 1500, 4 << 10, 10_000, 16 << 10, 64 << 10, 300_001, 1 << 20, 64 << 20].freeze
FEW_SIZES = [64, 1500, 16 << 10, 1 << 20].freeze
# Each table's operation, bytes of AAD and message sizes.
TABLES = [["encrypt", 0, MANY_SIZES], ["decrypt", 13, MANY_SIZES],
          ["seal", 0, FEW_SIZES], ["open", 0, FEW_SIZES]].freeze

tables = TABLES.select { |operation, _| ARGV.empty? || ARGV.include?(operation) }
abort "The operations are #{TABLES.map(&:first).uniq.join(', ')}." if tables.empty?

Harness.note "Ruby #{RUBY_VERSION}, #{OpenSSL::OPENSSL_LIBRARY_VERSION}."

rivals = {
  "Ours" => Rivals::Ours.new(ChaCha20Blake3.threads),
  "Ours, 1 thread" => Rivals::Ours.new(1),
  "OpenSSL ChaCha20-Poly1305" => Rivals::OpenSsl.new("chacha20-poly1305"),
  "OpenSSL AES-256-GCM" => Rivals::OpenSsl.new("aes-256-gcm")
}
rivals["RbNaCl XChaCha20-Poly1305"] = Rivals::Sodium.new if Rivals::Sodium.load
rivals.merge!(Rivals.old_gem)

tables.each do |operation, aad_size, sizes|
  title = "Ruby #{RUBY_VERSION[/\d+\.\d+/]}: #{operation}"
  title += ", AES instructions masked" if ENV.key?("OPENSSL_ia32cap")
  title += ", with #{aad_size} bytes of AAD" if aad_size.positive?
  (CHOSEN_SIZES || sizes).each do |size|
    Harness.record(title, rivals.transform_values { _1.timer(operation, size, aad_size) }, bytes: size)
  end
end
