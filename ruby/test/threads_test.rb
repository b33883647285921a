# frozen_string_literal: true

require_relative "test_helper"
require "timeout"

class ThreadsTest < TestCase
  def test_short_calls_keep_the_gvl
    plaintext = bytes(LARGE / 2)
    worker = Thread.new { 50.times { cipher.open(cipher.seal(plaintext)) } }
    Thread.pass while worker.status == "run"
    assert_same false, worker.status
  end

  def test_eight_threads_on_one_string
    plaintext = bytes(LARGE * 2)
    expected = cipher.encrypt(NONCE, plaintext)
    in_threads { cipher.encrypt(NONCE, plaintext) }.each { assert_bytes expected, _1 }
    in_threads { cipher.decrypt(NONCE, expected) }.each { assert_bytes plaintext, _1 }
  end

  def test_a_plaintext_changed_in_mid_call_is_read_as_it_was
    [->(s) { s.setbyte(-1, s.getbyte(-1) ^ 1) }, :clear.to_proc, ->(s) { s << s }].each do |change|
      plaintext = bytes(LARGE * 16)
      nonce = NONCE.dup
      aad = +"aad"
      ciphertext = mid_call(-> { cipher.encrypt(nonce, plaintext, aad:) }) do
        [plaintext, nonce, aad].each(&change)
        GC.start
      end
      assert_bytes bytes(LARGE * 16), cipher.decrypt(NONCE, ciphertext, aad: "aad")
    end
  end

  def test_a_ciphertext_changed_in_mid_call_is_read_as_it_was
    plaintext = bytes(LARGE * 16)
    sealed = cipher.seal(plaintext)
    opened = mid_call(-> { cipher.open(sealed) }) { sealed.setbyte(-100, sealed.getbyte(-100) ^ 1) }
    assert_bytes plaintext, opened
  end

  def test_a_locked_string_changed_in_mid_call_is_read_as_it_was
    plaintext = bytes(LARGE * 16)
    sealed = cipher.seal(plaintext)
    with_buffer(sealed) do |buffer|
      opened = mid_call(-> { cipher.open(sealed) }) { buffer.clear(0, buffer.size - 100, 100) }
      assert_bytes plaintext, opened
    end
    assert sealed.end_with?("\0" * 100)
  end

  def test_threads_on_one_stream_never_share_a_nonce
    stream = new_stream
    zeros = "\0" * LARGE
    keystreams = in_threads { [zeros, zeros[0, 64], zeros, zeros[0, 64]].map { stream.encrypt(_1)[0, 64] } }
    reference = new_stream
    assert_equal Array.new(32) { reference.encrypt(zeros[0, 64])[0, 64] }.sort, keystreams.flatten.sort
  end

  def test_threads_on_one_stream_accept_a_message_once
    ciphertext = new_stream.encrypt(bytes(LARGE * 2))
    stream = new_stream
    results = in_threads do
      stream.decrypt(ciphertext).bytesize
    rescue DecryptionError
      :refused
    end
    assert_equal({ LARGE * 2 => 1, refused: 7 }, results.tally)
    assert_equal 1, stream.message_index
  end

  def test_timeouts_interrupt_large_calls_and_never_repeat_a_nonce
    stream = new_stream
    zeros = "\0" * (LARGE * 2)
    keystreams = []
    10.times do
      assert_raises(Timeout::Error) do
        Timeout.timeout(0.005) { loop { keystreams << stream.encrypt(zeros)[0, 32] } }
      end
      keystreams << stream.encrypt(zeros)[0, 32]
    end
    assert_equal keystreams, keystreams.uniq
    assert_operator stream.message_index, :>=, keystreams.size
  end

  def test_a_thread_can_be_stopped_in_mid_call
    sealed = cipher.seal(bytes(LARGE * 8))
    assert_nil mid_call(-> { cipher.open(sealed) }, &:kill)
    assert_raises(IOError) { mid_call(-> { cipher.open(sealed) }) { _1.raise(IOError) } }
    assert_bytes bytes(LARGE * 8), cipher.open(sealed)
  end

  def test_a_deferred_interrupt_lets_the_call_finish
    plaintext = bytes(LARGE * 8)
    sealed = cipher.seal(plaintext)
    opened = nil
    work = -> { Thread.handle_interrupt(IOError => :never) { opened = cipher.open(sealed) } }
    assert_raises(IOError) do
      mid_call(work) do |worker|
        opened = nil
        worker.raise(IOError)
      end
    end
    assert_bytes plaintext, opened
  end

  private

  def in_threads(&) = Array.new(8) { Thread.new(&) }.map(&:value)
end
