# frozen_string_literal: true

require_relative "test_helper"

class CipherTest < TestCase
  def test_reports_its_sizes
    assert_equal [32, 24, 32], [cipher.key_size, cipher.nonce_size, cipher.tag_size]
  end

  def test_the_algorithms_and_the_default
    assert_equal LENGTHS.keys, ChaCha20Blake3::ALGORITHMS
    assert Ractor.shareable?(ChaCha20Blake3::ALGORITHMS)
    assert_equal "chacha20-blake3", Cipher.new(KEY).algorithm
    assert_equal "aes-256-gcm", Cipher.new(KEY, algorithm: "AES-256-GCM").algorithm
  end

  def test_an_unknown_algorithm_gets_the_list
    ["aes-256-cbc", "", "\xff"].each do |algorithm|
      assert_includes argument_error { Cipher.new(KEY, algorithm:) }, LENGTHS.keys.join(", ")
      assert_raises(ArgumentError) { ChaCha20Blake3.generate_key(algorithm:) }
    end
    assert_raises(TypeError) { Cipher.new(KEY, algorithm: nil) }
  end

  def test_new_freezes_a_key_that_it_accepts
    assert_predicate KEY.dup.tap { Cipher.new(_1) }, :frozen?
    short = +"short"
    assert_raises(ArgumentError) { Cipher.new(short) }
    refute_predicate short, :frozen?
  end

  def test_a_wrong_size_names_the_argument_and_both_sizes
    assert_match(/key.*32.*31/, argument_error { Cipher.new("k" * 31) })
    assert_match(/nonce.*24.*12/, argument_error { cipher.encrypt("n" * 12, "") })
    assert_match(/nonce.*24.*25/, argument_error { cipher.decrypt("n" * 25, "") })
    assert_match(/tag.*32.*16/, argument_error { cipher.decrypt_detached(NONCE, "", "t" * 16) })
  end

  def test_a_key_in_text_form_gets_a_hint_and_is_not_shown
    { /hex/i => hex(KEY), /base64/i => [KEY].pack("m0") }.each do |hint, text|
      message = argument_error { Cipher.new(text) }
      assert_match hint, message
      refute_includes message, text[0, 8]
    end
  end

  def test_a_key_is_measured_in_bytes
    assert_equal "text", Cipher.new(("é" * 16).b).open(Cipher.new("é" * 16).seal("text"))
    assert_raises(ArgumentError) { Cipher.new("é" * 32) }
    assert_raises(TypeError) { Cipher.new(nil) }
  end

  def test_another_key_or_nonce_is_refused
    ciphertext = cipher.encrypt(NONCE, "text")
    assert_raises(DecryptionError) { Cipher.new(flip(KEY, 31)).decrypt(NONCE, ciphertext) }
    assert_raises(DecryptionError) { cipher.decrypt(flip(NONCE, 23), ciphertext) }
  end

  def test_a_message_shorter_than_a_tag_is_a_forgery
    32.times do |size|
      assert_raises(DecryptionError) { cipher.decrypt(NONCE, bytes(size)) }
      assert_raises(DecryptionError) { cipher.open(bytes(size)) }
    end
  end

  def test_detached_parts_are_the_combined_message
    ciphertext, tag = cipher.encrypt_detached(NONCE, "text", aad: "aad")
    assert_equal [4, 32], [ciphertext.bytesize, tag.bytesize]
    assert_equal cipher.encrypt(NONCE, "text", aad: "aad"), ciphertext << tag
    refute_predicate tag, :frozen?
  end

  def test_seal_draws_a_new_nonce_each_time
    assert_equal 1000, Array.new(1000) { cipher.seal("text")[0, 24] }.uniq.size
  end

  def test_open_labels_the_encoding_on_request
    sealed = cipher.seal("héllo")
    assert_equal "héllo", cipher.open(sealed, encoding: Encoding::UTF_8)
    assert_equal "héllo", cipher.open(sealed, encoding: "UTF-8")
    assert_raises(ArgumentError) { cipher.open(sealed, encoding: "no such encoding") }
  end

  def test_can_be_subclassed
    subclass = Class.new(Cipher) { def seal(plaintext) = super(plaintext, aad: "fixed") }
    assert_equal "text", cipher.open(subclass.new(KEY).seal("text"), aad: "fixed")
  end
end
