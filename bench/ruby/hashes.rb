# frozen_string_literal: true

# Times one-shot hashes beside OpenSSL, RbNaCl and the `blake3` crate.
#
#   ruby -I ruby/lib bench/ruby/hashes.rb PATH_OF_THE_RUST_BENCHMARK

require "blake2b"
require "openssl"
require "rbnacl"
require_relative "harness"

OURS = ChaCha20Blake3::Digest
CORES = ChaCha20Blake3.threads
CRATE = Harness::Subprocess.new(ARGV.fetch(0), "--serve-blake3")

def openssl(name, input) = OpenSSL::Digest.new(name).then { |digest| Harness.timer { digest.digest(input) } }

def blake2b_peers(input)
  { "RbNaCl BLAKE2b" => Harness.timer { RbNaCl::Hash.blake2b(input) },
    "OpenSSL BLAKE2b" => openssl("BLAKE2b512", input) }
end

def blake3(input, threads)
  timer = Harness.timer { OURS::BLAKE3.digest(input) }
  lambda do |count|
    ChaCha20Blake3.threads = threads
    timer.call(count)
  end
end

def table(title, sizes)
  sizes.each { |size| Harness.record("Ruby: #{title}", yield(Random.bytes(size)), bytes: size) }
end

table("BLAKE2b", [64, 1 << 10, 250 << 10]) do |input|
  { "Ours" => Harness.timer { OURS::BLAKE2b.digest(input) },
    "Ours, `Blake2b.hex`" => Harness.timer { Blake2b.hex(input) }, **blake2b_peers(input) }
end

table("BLAKE2b beside other hashes", [1000, 50_000, 250_000]) do |input|
  { "Ours" => Harness.timer { OURS::BLAKE2b.digest(input) },
    "Ours, BLAKE2s" => Harness.timer { OURS::BLAKE2s.digest(input) },
    **%w[MD5 SHA256 SHA512 BLAKE2s256].to_h { ["OpenSSL #{_1}", openssl(_1, input)] } }
end

table("BLAKE2bp", [1 << 20, 20_000_001]) do |input|
  { "Ours" => Harness.timer { OURS::BLAKE2bp.digest(input) },
    "Ours, BLAKE2sp" => Harness.timer { OURS::BLAKE2sp.digest(input) }, **blake2b_peers(input) }
end

table("BLAKE3", [64, 1 << 10, 64 << 10, 1 << 20, 20_000_001]) do |input|
  { "Ours" => blake3(input, CORES), "Ours, 1 thread" => blake3(input, 1),
    "`blake3` crate, in Rust" => CRATE.timer(input.bytesize) }
end
