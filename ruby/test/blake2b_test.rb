# frozen_string_literal: true

require_relative "test_helper"
require "blake2b"

class Blake2bTest < TestCase
  Key = Blake2b::Key

  def test_the_default_is_32_bytes_without_a_key
    assert_equal "bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319", Blake2b.hex("abc")
    assert_equal [Blake2b.hex("abc")].pack("H*").bytes, Blake2b.bytes("abc")
    assert_empty Key.none.bytes
  end

  def test_each_form_of_a_key_gives_the_same_reusable_hash
    expected = ChaCha20Blake3::Digest::BLAKE2b.digest("text", key: "jk", length: 64)
    [Key.from_string("jk"), Key.from_hex("6A6b"), Key.from_bytes([106, 107])].each do |key|
      hash = Blake2b.new(64, key)

      assert_equal [106, 107], key.bytes
      assert_equal [hex(expected)] * 2, [Blake2b.hex("text", key, 64), hash.digest("text", :to_hex)]
      assert_equal [expected.bytes] * 2, [Blake2b.bytes("text", key, 64), hash.digest("text", :to_bytes)]
      refute_includes hash.inspect, "jk"
    end
  end

  def test_a_subclass_can_have_its_own_constant_named_key
    subclass = Class.new(Blake2b)
    key = subclass.const_set(:Key, Key.from_string("k"))

    assert_equal Blake2b.hex("abc", key), subclass.hex("abc", key)
  end

  def test_every_mistake_is_an_argument_error
    long = Key.from_string("k" * 65)
    [[], ["", Key.none, 1, 1], [nil], [1], ["", Object.new],
     ["", "key"], ["", nil], ["", long], ["", Key.none, 0], ["", Key.none, 65],
     ["", Key.none, -1], ["", Key.none, 1.0], ["", Key.none, nil]].each do |arguments|
      assert_raises(ArgumentError) { Blake2b.hex(*arguments) }
      assert_raises(ArgumentError) { Blake2b.bytes(*arguments) }
    end
    [[65, Key.none], [32, long], [32, "key"]].each do |arguments|
      assert_raises(ArgumentError) do
        Blake2b.new(*arguments)
      end
    end
    assert_raises(ArgumentError) { Blake2b.new(32, Key.none).digest("", :to_s) }
    { from_string: ["é", nil], from_hex: ["", "xy", "ab\n", 1],
      from_bytes: [[256], [-1], [1.0], "ab"] }.each do |form, values|
      values.each { |value| assert_raises(ArgumentError) { Key.public_send(form, value) } }
    end
  end
end
