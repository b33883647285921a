# frozen_string_literal: true

require_relative "test_helper"

class StreamTest < TestCase
  def test_new_freezes_the_key_and_the_nonce
    arguments = [KEY.dup, NONCE.dup]
    Stream.new(*arguments)
    arguments.each { assert_predicate _1, :frozen? }
  end

  def test_wrong_sizes_are_refused
    assert_match(/key.*32.*24/, assert_raises(ArgumentError) { Stream.new(NONCE, NONCE) }.message)
    assert_match(/nonce.*24.*32/, assert_raises(ArgumentError) { Stream.new(KEY, KEY) }.message)
  end

  def test_nonces_count_up_from_the_first
    stream = new_stream
    prefix, first = NONCE.unpack("a16Q<")
    300.times do |index|
      assert_equal index, stream.message_index
      assert_equal cipher.encrypt([prefix, first + index].pack("a16Q<"), "text"), stream.encrypt("text")
    end
  end

  def test_one_counter_serves_both_directions
    alice = new_stream
    bob = new_stream
    assert_equal "ping", bob.decrypt(alice.encrypt("ping"))
    assert_equal "pong", alice.decrypt(bob.encrypt("pong"))
    assert_equal [2, 2], [alice.message_index, bob.message_index]
  end

  def test_a_refused_message_does_not_advance_it
    first, second = new_stream.then { [_1.encrypt("first"), _1.encrypt("second")] }
    receiver = new_stream
    [second, flip(first, 0), first[0, 31], ""].each do |wrong|
      assert_raises(DecryptionError) { receiver.decrypt(wrong) }
    end
    assert_equal "first", receiver.decrypt(first)
    assert_raises(DecryptionError) { receiver.decrypt(first) }
    assert_equal "second", receiver.decrypt(second)
  end

  def test_a_bad_argument_does_not_advance_it
    stream = new_stream
    assert_raises(TypeError) { stream.encrypt("text", aad: nil) }
    assert_equal 0, stream.message_index
  end
end
