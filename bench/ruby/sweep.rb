# frozen_string_literal: true

# Times what tuning tends to miss: random sizes, odd AAD, unaligned Strings, keywords, a new Cipher for
# each message, two callers, and the other backends.
#
#   ruby -I ruby/lib bench/ruby/sweep.rb

require "chacha20blake3/digest"
require "openssl"
require_relative "rivals"

Warning[:experimental] = false # Ractor

KEY, NONCE = ChaCha20Blake3.generate_key_and_nonce
Cipher = ChaCha20Blake3::Cipher
CIPHER = Cipher.new(KEY)
HASHES = ChaCha20Blake3::Digest
# The sizes of each message and its AAD.
CASES = Random.new(1).then do |random|
  [3, 8, 11, 14, 18, 23].map { [random.rand((1 << _1)...(2 << _1)), random.rand(30) | 1] }
end

# The end of a String shares its bytes, and so starts at an odd address.
def unaligned(string) = ("?".b + string).byteslice(1..)

def text(size) = unaligned("x" * size)

def encrypting(size, aad_size)
  plaintext = text(size)
  aad = text(aad_size)
  Harness.timer { CIPHER.encrypt(NONCE, plaintext, aad:) }
end

# Ractors share no GVL.
def in_two_ractors(*arguments)
  callers = Array.new(2) do
    Ractor.new(*arguments) { |calls, text, aad| calls.times { CIPHER.encrypt(NONCE, text, aad:) } }
  end
  callers.each { _1.respond_to?(:value) ? _1.value : _1.take }
end

# Each caller makes half of the calls.
def two_callers(size, aad_size)
  inputs = Ractor.make_shareable([text(size), text(aad_size)])
  lambda do |count|
    half = count.fdiv(2).ceil
    Harness.time(1) { in_two_ractors(half, *inputs) } * count / (2 * half)
  end
end

def calls(size, aad_size)
  plaintext = text(size)
  aad = text(aad_size)
  ciphertext = unaligned(CIPHER.encrypt(NONCE, plaintext, aad:))
  { "Ours, `encrypt`" => encrypting(size, aad_size),
    "Ours, `decrypt`" => Harness.timer { CIPHER.decrypt(NONCE, ciphertext, aad:) },
    "Ours, new `Cipher`" => Harness.timer { Cipher.new(KEY).encrypt(NONCE, plaintext, aad:) } }
end

def hashes(input)
  peer = OpenSSL::Digest.new("BLAKE2b512")
  { "Ours, BLAKE2b" => Harness.timer { HASHES::BLAKE2b.digest(input) },
    "Ours, keyed BLAKE2b" => Harness.timer { HASHES::BLAKE2b.digest(input, key: KEY, length: 32) },
    "Ours, BLAKE3" => Harness.timer { HASHES::BLAKE3.digest(input) },
    "Ours, keyed BLAKE3" => Harness.timer { HASHES::BLAKE3.digest(input, key: KEY) },
    "OpenSSL BLAKE2b" => Harness.timer { peer.digest(input) } }
end

# A subprocess for each backend that this CPU can run, but the default.
def other_backends
  (%w[avx512 avx2 neon portable] - [ChaCha20Blake3.backend]).filter_map do |name|
    ruby = [{ "CHACHA20BLAKE3_BACKEND" => name }, RbConfig.ruby, "-I", File.join(__dir__, "../../ruby/lib")]
    next unless system(*ruby, "-rchacha20blake3", "-e", "ChaCha20Blake3.backend", err: File::NULL)

    ["Ours, `#{name}`", Harness::Subprocess.new(*ruby, __FILE__, "--serve")]
  end.to_h
end

if ARGV == ["--serve"]
  Harness::Subprocess.serve { |*sizes| encrypting(*sizes) }
  exit
end

def table(title)
  CASES.each do |sizes|
    Harness.record("Ruby #{RUBY_VERSION[/\d+\.\d+/]}: #{title}", yield(sizes), bytes: sizes[0])
  end
end

backends = other_backends
peer = Rivals::OpenSsl.new("chacha20-poly1305")
table("random sizes, odd AAD, unaligned") do |sizes|
  calls(*sizes).merge(backends.transform_values { _1.timer(*sizes) },
                      "OpenSSL ChaCha20-Poly1305" => peer.timer("encrypt", *sizes))
end
table("hashes, random sizes") { |size, _| hashes(text(size)) }
# Last, because Ruby itself is slower once a second Ractor has run.
table("two callers at once, in all") do |sizes|
  { "Ours, two Ractors" => two_callers(*sizes), "Ours, one" => encrypting(*sizes) }
end
