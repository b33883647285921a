# frozen_string_literal: true

# Work for test_bindings.py, through every path of the gem's unsafe module.
#
#   workload.rb sweep     prints the backend, and a digest of the results that are not random
#   workload.rb repeat    prints the resident KiB after a warm-up, and after a million calls of each kind

if ENV.key?("WITHOUT_GC")
  GC.disable
  # Loading it at start-up would have run the GC already.
  require "rubygems"
end

require "chacha20blake3"
require "chacha20blake3/digest"
require "stringio"

include ChaCha20Blake3 # rubocop:disable Style/MixinUsage

SEALING = %w[chacha20-blake3 xchacha20-poly1305 aes-256-gcm-siv aegis-256x4 aegis-256 aegis-128x4].freeze
# On the stack, in place, on several threads, and without the GVL.
SIZES = [0, 1, 23, 65, 617, 991, 1023, 1024, 1025, 4099, 140_001, (2 << 20) + 1].freeze
KEY = ("k" * 32).freeze
NONCE = ("n" * 32).freeze
NULL = File.open(File::NULL, "wb")
SEEN = ChaCha20Blake3::Digest::BLAKE3.new

# Valgrind reports a system call that is given a byte which nothing has written.
def written(result) = result.tap { NULL.syswrite(_1) }

def record(result) = written(result).tap { SEEN << _1 }

def same(expected, actual) = expected == written(actual) || abort("wrong result")

def refused(error = DecryptionError)
  yield
  abort "not refused"
rescue error
  nil
end

def messages(cipher, text)
  nonce = NONCE[0, cipher.nonce_size]
  ciphertext = record(cipher.encrypt(nonce, text, aad: "aad"))
  same text, cipher.decrypt(nonce, ciphertext, aad: "aad")
  same text, cipher.decrypt_detached(nonce, *cipher.encrypt_detached(nonce, text))
  refused { cipher.decrypt(nonce, ciphertext) }
end

def batches(box, texts)
  sealed = box.seal_many(texts, aads: texts.map { _1[0, 9] }).each { written(_1) }
  texts.zip(box.open_many(sealed, aads: texts.map { _1[0, 9] })) { same(*_1) }
  refused { box.open_many(sealed, aad: "other") }
end

def files(algorithm, text)
  Writer.open("file.ccb3", key: KEY, algorithm:) { _1.write(text) }
  same text, Reader.open("file.ccb3", key: KEY, &:read)
  Reader.open(StringIO.new(File.binread("file.ccb3")), key: KEY) do |reader|
    buffer = "old".b
    [1, 5000, 70_000].each { |size| same text[reader.pos, size], reader.read(size, buffer) }
  end
end

def public_keys
  identity = Identity.generate
  ChaCha20Blake3.encrypt_file(__FILE__, "file.ccb3", recipients: identity.recipient)
  ChaCha20Blake3.decrypt_file("file.ccb3", "file.txt", identity:)
  same File.binread(__FILE__), File.binread("file.txt")
end

def hashes(text)
  %i[BLAKE2b BLAKE2s BLAKE2bp BLAKE2sp BLAKE3].each do |name|
    record ChaCha20Blake3::Digest.const_get(name).digest(text)
  end
end

def algorithms(texts)
  ALGORITHMS.each do |algorithm|
    key = KEY[0, algorithm.include?("-128") ? 16 : 32]
    texts.each { messages(Cipher.new(key, algorithm:), _1) }
    batches(Keyring.new({ 1 => key }, current: 1, algorithm:), texts) if SEALING.include?(algorithm)
    files(algorithm, texts[-2])
  end
end

def sweep
  texts = SIZES.map { Random.new(_1).bytes(_1) }
  algorithms(texts)
  texts.each { hashes(_1) }
  public_keys
  puts ChaCha20Blake3.backend, SEEN.hexdigest
end

def rounds(count)
  text = "x" * 1100
  count.times do |round|
    cipher = Cipher.new(KEY, algorithm: SEALING[round % 4])
    cipher.open_many(cipher.seal_many([cipher.open(cipher.seal(text))]))
    failures(cipher, text)
  end
  GC.start
  puts File.read("/proc/self/status")[/VmRSS:\s*(\d+)/, 1]
end

def failures(cipher, text)
  refused { cipher.open(text) }
  refused { cipher.open_many([text]) }
  refused(ArgumentError) { cipher.encrypt("short", text) }
  refused(TypeError) { cipher.seal(text, aad: 1) }
end

{ "sweep" => -> { sweep }, "repeat" => -> { [100_000, 1_000_000].each { rounds(_1) } } }.fetch(ARGV[0]).call
