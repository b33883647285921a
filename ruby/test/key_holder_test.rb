# frozen_string_literal: true

require_relative "test_helper"
require "yaml"

class KeyHolderTest < TestCase
  def test_inspect_shows_no_secret
    assert_equal "#<ChaCha20Blake3::Cipher>", cipher.inspect
    assert_equal "#<ChaCha20Blake3::Stream message_index=1>", new_stream.tap { _1.encrypt("") }.inspect
    assert_equal "#<ChaCha20Blake3::Keyring ids=[1, 7] current=7>", ring.inspect
    holders.each { assert_empty _1.instance_variables }
  end

  def test_cannot_be_serialised
    holders.product([Marshal, YAML]) do |holder, format|
      assert_match(/pass its key/, assert_raises(TypeError) { format.dump(holder) }.message)
    end
  end

  def test_cannot_be_copied
    holders.each do |holder|
      assert_match(/share it/, assert_raises(TypeError) { holder.dup }.message)
      assert_raises(TypeError) { holder.clone(freeze: false) }
      assert_raises(TypeError) { Kernel.instance_method(:dup).bind_call(holder) }
    end
  end

  def test_cannot_exist_without_a_key
    [Cipher, Keyring, Stream].each { |type| assert_raises(TypeError) { type.allocate } }
  end

  private

  def holders = [cipher, ring, new_stream]
end
