# frozen_string_literal: true

require_relative "test_helper"
require "digest"

# The expected bytes come from the `chacha20-blake3` and `blake3` crates. Stored data depends on them.
class VectorsTest < TestCase
  MESSAGE = "06526fc855b078d18fdab72db36d959acfb1336ae14e487441ec73b86aeb40f8fe395861c2923cd47b9c467c04c0"

  def test_empty_message
    assert_equal "55396dc263e250e98b06cfdd7e4b5b7412415ee26963a551525589c79f36dcd7",
                 hex(cipher.encrypt(NONCE, ""))
  end

  def test_short_message_with_aad
    assert_equal MESSAGE, hex(cipher.encrypt(NONCE, "attack at dawn", aad: "header"))
  end

  def test_sealed_message_is_the_nonce_then_the_ciphertext
    assert_equal "attack at dawn", cipher.open(NONCE + [MESSAGE].pack("H*"), aad: "header")
  end

  def test_large_message_on_any_number_of_threads
    default = ChaCha20Blake3.threads
    plaintext = (0...251).to_a.pack("C*") * 20_000
    [1, 2, 3, 8].each do |threads|
      ChaCha20Blake3.threads = threads
      assert_equal "151bfa0aef376999a59bea68db90b70d58dc53a3a3eb167c846d128f483ce6c7",
                   Digest::SHA256.hexdigest(cipher.encrypt(NONCE, plaintext, aad: "header"))
    end
  ensure
    ChaCha20Blake3.threads = default
  end

  def test_stream_whose_nonce_wraps_around
    stream = Stream.new(KEY, NONCE[0, 16] + ("\xff".b * 8))
    assert_equal "bdbee99ea07e127a85ef91aaba3b4ad2efce1d44ccb398515e3224f2ef519ae0dfb4f8",
                 hex(stream.encrypt("one"))
    assert_equal "d8af44a7427b1beae4e6cc4dbd7f439c4f42c9345f84a9196924714d9f88a2f159c6e4",
                 hex(stream.encrypt("two"))
  end

  def test_derived_key
    assert_equal "0cd159989831f800852eff817a755609262c1ec6bb5fa4867c6ed0a4936ba3529b10b3a979c1bd23",
                 hex(ChaCha20Blake3.derive_key("example.com 2027 tests", KEY, length: 40))
  end
end
