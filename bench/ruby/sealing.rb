# frozen_string_literal: true

# Times `seal` and `open` with AEGIS and with the default cipher, beside OpenSSL doing the same job.
#
#   ruby -I ruby/lib bench/ruby/sealing.rb

require "chacha20blake3"
require "openssl"
require_relative "rivals"

SIZES = [64, 333, 1 << 10, 5000, 16 << 10, 40_001, 64 << 10, 1 << 20].freeze
CORES = ChaCha20Blake3.threads

RIVALS = {
  "Ours, aegis-256x4" => Rivals::Ours.new(CORES, algorithm: "aegis-256x4"),
  "Ours, aegis-128x4" => Rivals::Ours.new(CORES, algorithm: "aegis-128x4"),
  "Ours, default" => Rivals::Ours.new(CORES),
  "OpenSSL AES-256-GCM" => Rivals::OpenSsl.new("aes-256-gcm")
}.freeze

def table(title, operation, rivals)
  SIZES.each do |size|
    Harness.record("Ruby #{RUBY_VERSION[/\d+\.\d+/]}: #{title}",
                   rivals.transform_values { _1.timer(operation, size, 0) }, bytes: size)
  end
end

table("seal", "seal", RIVALS.except("Ours, aegis-128x4"))
table("seal plus open", "round_trip", RIVALS)
table("seal plus open, into reused Strings", "round_trip_into", RIVALS)
