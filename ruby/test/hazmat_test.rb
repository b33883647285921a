# frozen_string_literal: true

require_relative "test_helper"
require_relative "peers"

class HazmatTest < TestCase
  def test_chacha20_equals_openssl_for_each_nonce_size
    far = (1 << 32) - 2
    (SIZES - [0]).each do |size|
      data = bytes(size)
      assert_bytes Peers.chacha20(KEY, [0].pack("V") + NONCE[0, 12], data),
                   Hazmat.chacha20(KEY, NONCE[0, 12], data)
      assert_bytes Peers.chacha20(KEY, [far].pack("Q<") + NONCE[0, 8], data),
                   Hazmat.chacha20(KEY, NONCE[0, 8], data, counter: far)
      assert_bytes Peers.chacha20(Peers.hchacha20(KEY, NONCE), [5].pack("Q<") + NONCE[16..], data),
                   Hazmat.chacha20(KEY, NONCE, data, counter: 5)
    end
    assert_empty Hazmat.chacha20(KEY, NONCE, "")
  end

  def test_the_counter_never_wraps
    { 12 => 32, 8 => 64, 24 => 64 }.each do |size, bits|
      last = (1 << bits) - 1
      assert_equal 64, Hazmat.chacha20(KEY, NONCE[0, size], bytes(64), counter: last).bytesize
      [[65, last], [1, last + 1], [1, -1]].each do |length, counter|
        message = argument_error { Hazmat.chacha20(KEY, NONCE[0, size], bytes(length), counter:) }
        assert_match(/counter/, message)
      end
    end
  end

  def test_poly1305_equals_its_definition
    r, s = [KEY[0, 16], KEY[16..]].map { little_endian(_1) }
    r &= 0x0ffffffc0ffffffc0ffffffc0fffffff
    [0, 1, 15, 16, 17, 1024, 70_001].each do |size|
      blocks = bytes(size).scan(/.{1,16}/mn).map { little_endian("#{_1}\1") }
      sum = blocks.reduce(0) { |total, block| (total + block) * r % ((1 << 130) - 5) }
      assert_equal (sum + s) % (1 << 128), little_endian(Hazmat.poly1305(KEY, bytes(size)))
    end
  end

  def test_bad_arguments_are_refused
    assert_match(/8, 12 or 24.*16/, argument_error { Hazmat.chacha20(KEY, NONCE[0, 16], "") })
    assert_match(/key.*32.*31/, argument_error { Hazmat.chacha20(KEY.chop, NONCE, "") })
    assert_match(/key.*32.*31/, argument_error { Hazmat.poly1305(KEY.chop, "") })
    assert_raises(TypeError) { Hazmat.chacha20(KEY, NONCE, "", counter: "1") }
  end

  private

  def little_endian(string) = hex(string.b.reverse).hex
end
