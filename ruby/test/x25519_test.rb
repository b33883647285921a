# frozen_string_literal: true

require_relative "test_helper"
require "openssl"
require "tmpdir"

class X25519Test < TestCase
  X25519 = Hazmat::X25519
  # What comes before a raw X25519 key in PKCS #8.
  SECRET_PREFIX = ["302e020100300506032b656e04220420"].pack("H*")

  def test_it_agrees_with_openssl
    random = Random.new(25_519)
    20.times do
      secrets = [random.bytes(32), random.bytes(32)]
      ours, peer = secrets.map { X25519.new(_1) }
      theirs, their_peer = secrets.map { OpenSSL::PKey.read(SECRET_PREFIX + _1) }
      assert_equal secrets[0], ours.secret_key
      assert_equal theirs.public_to_der[-32..], ours.public_key
      assert_equal theirs.derive(their_peer), ours.diffie_hellman(peer.public_key)
    end
  end

  def test_generated_keys_differ
    refute_equal X25519.generate.secret_key, X25519.generate.secret_key
  end

  def test_bad_keys_are_refused
    key = X25519.new(KEY)
    assert_match(/32 bytes.*31/, argument_error { X25519.new(KEY[1..]) })
    assert_match(/public key.*32 bytes.*33/, argument_error { key.diffie_hellman("#{KEY}x") })
    assert_match(/public key.*32 bytes.*31/, argument_error { X25519.check_public_key(KEY[1..]) })
    assert_match(/low order/, argument_error { key.diffie_hellman("\1".ljust(32, "\0")) })
    assert_raises(TypeError) { key.diffie_hellman(nil) }
  end

  def test_it_reads_the_keys_of_an_identity
    identity = ChaCha20Blake3::Identity.generate
    Dir.mktmpdir do |dir|
      identity.save("#{dir}/secret")
      File.write("#{dir}/public", "# ours\n#{identity.recipient}\n")
      public_key = X25519.load("#{dir}/secret").public_key
      assert_equal identity.recipient, X25519.encode_public_key(public_key)
      assert_equal public_key, X25519.decode_public_key(identity.recipient)
      assert_equal [public_key], X25519.load_public_keys("#{dir}/public")
      assert_raises(ArgumentError) { X25519.load_public_keys("#{dir}/secret") }
      assert_raises(Errno::ENOENT) { X25519.load("#{dir}/missing") }
    end
  end

  def test_the_secret_stays_inside
    key = X25519.new(KEY)
    assert_equal "#<#{X25519} #{X25519.encode_public_key(key.public_key)}>", key.inspect
    assert_raises(TypeError) { Marshal.dump(key) }
    assert Ractor.shareable?(key)
  end
end
