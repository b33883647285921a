# frozen_string_literal: true

require_relative "test_helper"

class KeyringTest < TestCase
  def test_reports_its_ids_and_algorithm
    assert_equal [[1, 7], 7, "chacha20-blake3"], [ring.ids, ring.current, ring.algorithm]
  end

  def test_a_message_is_the_id_and_a_sealed_message_bound_to_it
    sealed = ring.seal("text", aad: "aad")
    assert_equal "\0\0\0\7", sealed[0, 4]
    assert_equal "text", cipher.open(sealed[4..], aad: "\0\0\0\7aad")
  end

  def test_rotation
    old = Keyring.new({ 1 => KEY.reverse }, current: 1).seal("héllo")
    fresh = ring.seal(ring.open(old))
    assert_equal [true, false], [ring.stale?(old), ring.stale?(fresh)]
    assert_equal "héllo", Keyring.new({ 7 => KEY }, current: 7).open(fresh, encoding: "UTF-8")
  end

  def test_an_unknown_id_is_named
    last = (1 << 32) - 1
    sealed = Keyring.new({ last => KEY }, current: last).seal("text")
    assert_match(/id #{last} /, assert_raises(DecryptionError) { ring.open(sealed) }.message)
    assert_match(/id #{last} /, assert_raises(DecryptionError) { ring.stale?(sealed) }.message)
  end

  def test_the_id_is_authenticated
    twins = Keyring.new({ 0 => KEY, 1 => KEY }, current: 0)
    assert_raises(DecryptionError) { twins.open(flip(twins.seal("text"), 3)) }
  end

  def test_a_short_message_is_a_forgery
    sealed = ring.seal("")
    sealed.bytesize.times do |size|
      assert_raises(DecryptionError) { ring.open(sealed[0, size]) }
      assert_raises(DecryptionError) { ring.stale?(sealed[0, size]) }
    end
  end

  def test_bad_keys_and_ids_are_refused
    [{}, { 2 => KEY }].each do |keys|
      assert_match(/current.*1/, argument_error { Keyring.new(keys, current: 1) })
    end
    [-1, 1 << 32].each do |id|
      assert_match(/id.*#{id}/, argument_error { Keyring.new({ 1 => KEY, id => KEY }, current: 1) })
    end
    assert_match(/hex/, argument_error { Keyring.new({ 1 => KEY, 2 => hex(KEY) }, current: 1) })
    [nil, [KEY], { "1" => KEY }, { 1 => nil }].each do |keys|
      assert_raises(TypeError) { Keyring.new(keys, current: 1) }
    end
  end

  def test_a_key_in_place_of_an_id_is_not_shown
    error = assert_raises(TypeError) { Keyring.new({ "secret" * 5 => 1 }, current: 1) }
    refute_includes error.message, "secret"
  end

  def test_keeps_its_own_copy_of_the_keys
    keys = { 7 => KEY.dup }
    copy = Keyring.new(keys, current: 7)
    keys.delete(7).clear
    assert_equal "text", ring.open(copy.seal("text"))
  end

  def test_threads_share_it
    shared = ring
    texts = Array.new(4) { bytes(LARGE + _1) }
    threads = texts.map { |text| Thread.new { shared.open(shared.seal(text)) } }
    texts.zip(threads) { |text, thread| assert_bytes text, thread.value }
  end
end
