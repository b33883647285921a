# frozen_string_literal: true

require_relative "test_helper"

# The recorded connection needs fixed keys, and so another backend. These tests tie the default
# backend's native calls to the Ruby that the recording checks.
class SuiteTest < ZmqTest
  Suite = Blake3ZMQ.const_get(:Suite)
  BOXES = %w[HELLO WELCOME INITIATE VOUCH READY].freeze

  def setup
    @native = Suite.for(Crypto)
    @plain = Suite.for(backend)
    @random = Random.new(16)
  end

  def test_only_the_default_backend_is_native
    assert_equal [true, false], [@native, @plain].map { _1.is_a?(ChaCha20Blake3::Zmtp::Boxes) }
  end

  def test_boxes_and_digests_have_the_same_bytes
    BOXES.product([0, 1, 64, 184, 1024, 64 << 10]) do |name, size|
      key, nonce, text = [32, 64, size].map { @random.bytes(_1) }
      box = @native.seal_box(name, key, nonce, text)
      assert_equal @plain.seal_box(name, key, nonce, text), box
      assert_equal text, @native.open_box(name, key, nonce, box)
      assert_equal @plain.digest(key, box), @native.digest(key, box)
    end
  end

  def test_a_box_that_is_not_genuine_opens_to_nil
    key, nonce = Array.new(2) { @random.bytes(32) }
    box = @native.seal_box("READY", key, nonce, "text")
    [["HELLO", key, nonce, box], ["READY", flip(key, 0), nonce, box], ["READY", key, flip(nonce, 0), box],
     ["READY", key, nonce, flip(box, 0)], ["READY", key, nonce, box[0, 31]]].each do |arguments|
      assert_equal [nil, nil], [@native, @plain].map { _1.open_box(*arguments) }
    end
  end

  def test_each_cookie_has_a_new_nonce_and_hides_its_text
    text = @random.bytes(96)
    cookies = Array.new(2) { @native.seal_cookie(text) }
    assert_equal [Suite::COOKIE_SIZE] * 2, cookies.map(&:bytesize)
    refute_equal(*cookies.map { _1[0, 24] })
    refute_includes cookies.join, text[32, 32]
  end

  def test_either_end_talks_to_another_backend
    [{ client: new_client(crypto: backend) }, { server: new_server(crypto: backend) }].each do |other|
      sessions(**other).permutation do |sender, receiver|
        assert_equal "body", deliver(receiver, sender.encrypt("body"))
      end
    end
  end
end
