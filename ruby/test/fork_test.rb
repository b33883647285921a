# frozen_string_literal: true

require_relative "test_helper"
require "timeout"

class ForkTest < TestCase
  def test_a_large_call_in_a_child_forked_after_a_large_call
    plaintext = bytes(LARGE * 4)
    expected = cipher.encrypt(NONCE, plaintext)
    assert_bytes(expected, in_child { cipher.encrypt(NONCE, plaintext) })
    assert_bytes plaintext, cipher.decrypt(NONCE, expected)
  end

  def test_a_large_call_in_a_child_forked_during_a_large_call
    plaintext = bytes(LARGE * 16)
    sealed = mid_call(-> { cipher.seal(plaintext) }) do
      assert_equal("true", in_child { cipher.open(cipher.seal(plaintext)) == plaintext })
    end
    assert_bytes plaintext, cipher.open(sealed)
  end

  def test_parent_and_children_draw_different_nonces
    draw = -> { cipher.seal("")[0, 24] }
    nonces = [draw.call, in_child(&draw), in_child(&draw), draw.call]
    assert_equal nonces, nonces.uniq
  end

  def test_an_inherited_stream_refuses_to_encrypt
    stream = new_stream
    assert_match(/\ARuntimeError: .*fork/, in_child { stream.encrypt("text") })
    assert_equal(stream.encrypt("text"), in_child { new_stream.encrypt("text") })
  end

  private

  # Returns the block's value as bytes, or its exception as text.
  def in_child(&)
    reader, writer = IO.pipe(binmode: true)
    pid = fork { report(writer, &) }
    writer.close
    Timeout.timeout(60) { reader.read }
  ensure
    reader.close
    Process.kill(:KILL, pid)
    Process.wait(pid)
  end

  def report(pipe)
    pipe.write(yield)
  rescue StandardError => e
    pipe.write("#{e.class}: #{e.message}")
  ensure
    exit! # The parent's at_exit hooks would run the tests again.
  end
end
