# frozen_string_literal: true

require_relative "test_helper"

# What every way to encrypt promises. An includer defines `encrypt`, `decrypt` and `overhead`.
module AeadContract
  def test_round_trip_gives_new_mutable_binary_strings
    TestCase::SIZES.each do |size|
      message = encrypt(bytes(size).freeze).freeze
      plaintext = decrypt(message)
      assert_equal size + overhead, message.bytesize
      assert_bytes bytes(size), plaintext
      [encrypt(plaintext), plaintext].each do |result|
        assert_instance_of String, result
        assert_equal Encoding::BINARY, result.encoding
        assert_equal result.each_byte.all? { _1 < 128 }, result.ascii_only?
        assert (result << "more").end_with?("more")
      end
    end
  end

  def test_aad_must_match
    message = encrypt("text", aad: "right")
    assert_equal "text", decrypt(message, aad: "right")
    assert_raises(TestCase::DecryptionError) { decrypt(message, aad: "wrong") }
    assert_raises(TestCase::DecryptionError) { decrypt(message) }
    assert_raises(TestCase::DecryptionError) { decrypt(encrypt("text"), aad: "right") }
    assert_equal "text", decrypt(encrypt("text"), aad: "")
  end

  def test_large_aad_with_a_short_message
    aad = bytes(TestCase::LARGE)
    message = encrypt("text", aad:)
    assert_equal "text", decrypt(message, aad:)
    assert_raises(TestCase::DecryptionError) { decrypt(message, aad: flip(aad, -1)) }
  end

  def test_every_change_is_refused_in_the_same_words
    message = encrypt(bytes(70))
    forgeries = (id_size...message.bytesize).map { flip(message, _1) }
    forgeries += (32...message.bytesize).map { message[0, _1] } << "#{message}\0"
    errors = forgeries.map { |forgery| assert_raises(TestCase::DecryptionError) { decrypt(forgery) } }
    assert_equal 1, errors.map(&:message).uniq.size
  end

  def test_text_in_any_encoding_is_its_bytes
    ["héllo ☃", "héllo".encode("UTF-16LE"), "日本語".encode("Shift_JIS"), "\xff\0broken"].each do |text|
      assert_equal text.b, decrypt(encrypt(text, aad: text), aad: text.b)
    end
  end

  def test_strings_that_share_their_bytes_are_left_alone
    whole = bytes(TestCase::LARGE + 5000)
    [whole.dup, whole[4000..], whole[-2000..], whole[-100..]].each do |part|
      assert_bytes part, decrypt(encrypt(part, aad: part), aad: part)
      refute_predicate part, :frozen?
    end
    assert_bytes bytes(TestCase::LARGE + 5000), whole
  end

  def test_accepts_what_converts_to_a_string
    text = Struct.new(:to_str)
    assert_equal "text", decrypt(encrypt(text.new("text"), aad: text.new("aad")), aad: "aad")
  end

  def test_other_types_are_refused
    [nil, 1, :text, ["text"]].each do |value|
      assert_raises(TypeError) { encrypt(value) }
      assert_raises(TypeError) { encrypt("text", aad: value) }
      assert_raises(TypeError) { decrypt(encrypt("text"), aad: value) }
    end
    assert_raises(ArgumentError) { encrypt("text", add: "misspelt") }
  end

  def test_large_calls_release_the_gvl
    plaintext = bytes(TestCase::LARGE * 8) # The threshold is 8 times as high for AEGIS.
    message = mid_call(-> { encrypt(plaintext) })
    assert_bytes plaintext, mid_call(-> { decrypt(message) })
  end

  def test_survives_gc_stress
    plaintexts = [10, 600, 5000, TestCase::LARGE].map { bytes(_1) }
    GC.stress = true
    results = plaintexts.map { decrypt(encrypt(_1, aad: +"aad"), aad: +"aad") }
    GC.stress = false
    plaintexts.zip(results) { |plaintext, result| assert_bytes plaintext, result }
  ensure
    GC.stress = false
  end

  private

  # How many bytes at the start of a message name its key.
  def id_size = 0
end

# AES checks the tag as it decrypts, so it cannot promise this. MemoryTest has what it does promise.
module VerifiesFirst
  def test_forgery_allocates_no_output
    [TestCase::LARGE / 2, TestCase::LARGE * 2].each do |size|
      message = encrypt(bytes(size))
      forgery = flip(message, size / 2)
      assert_operator allocated { decrypt(message) }, :>, size / 2
      assert_operator allocated { assert_raises(TestCase::DecryptionError) { decrypt(forgery) } }, :<, 50_000
    end
  end

  private

  def allocated
    GC.start
    GC.disable
    before = GC.stat(:malloc_increase_bytes)
    yield
    GC.stat(:malloc_increase_bytes) - before
  ensure
    GC.enable
  end
end

module SealCalls
  def overhead = cipher.nonce_size + cipher.tag_size
  def encrypt(...) = cipher.seal(...)
  def decrypt(...) = cipher.open(...)
end

module EncryptCalls
  def overhead = cipher.tag_size
  def encrypt(...) = cipher.encrypt(nonce, ...)
  def decrypt(...) = cipher.decrypt(nonce, ...)
end

module DetachedCalls
  def overhead = cipher.tag_size

  # The tag goes in front, since Ruby can take a String's tail without copying it.
  def encrypt(...) = cipher.encrypt_detached(nonce, ...).reverse.join

  def decrypt(message, **options)
    cipher.decrypt_detached(nonce, message[overhead..], message[0, overhead], **options)
  end
end

module KeyringCalls
  def id_size = 4
  def overhead = id_size + cipher.nonce_size + cipher.tag_size
  def encrypt(...) = ring.seal(...)
  def decrypt(...) = ring.open(...)
end

ChaCha20Blake3::ALGORITHMS.each do |algorithm|
  calls = [EncryptCalls, DetachedCalls]
  calls += [SealCalls, KeyringCalls] if TestCase::SEALING.include?(algorithm)
  calls.each do |call|
    TestCase.for_algorithm(algorithm, call) do
      include AeadContract
      include VerifiesFirst unless algorithm.start_with?("aes", "aegis")
      include call
    end
  end
end

class StreamContractTest < TestCase
  include AeadContract
  include VerifiesFirst

  def overhead = 32
  def encrypt(...) = new_stream.encrypt(...)
  def decrypt(...) = new_stream.decrypt(...)
end
