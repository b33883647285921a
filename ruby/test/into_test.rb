# frozen_string_literal: true

require_relative "test_helper"
require "objspace"

TestCase::LENGTHS.each_key do |name|
  TestCase.for_algorithm(name, "Into") do
    def test_one_string_takes_results_of_every_size
      into = +"old"
      [*TestCase::SIZES.first(15), 5, 0].each do |size|
        ciphertext = cipher.encrypt(nonce, bytes(size), aad: "aad")
        assert_same into, cipher.encrypt(nonce, bytes(size), aad: "aad", into:)
        assert_bytes ciphertext, into
        assert_same into, cipher.decrypt(nonce, ciphertext, aad: "aad", into:)
        assert_bytes bytes(size), into
      end
    end

    def test_a_forgery_leaves_the_string_empty
      [0, 100, 5000].each do |size|
        into = +"old"
        forged = flip(cipher.encrypt(nonce, bytes(size)), -1)
        assert_raises(TestCase::DecryptionError) { cipher.decrypt(nonce, forged, into:) }
        assert_empty into
      end
    end
  end
end

class IntoTest < TestCase
  # Each way that a String is held: in its object, in a block of its own, and without the GVL.
  KINDS = [10, 600, 5000, LARGE].freeze

  def test_every_call_takes_into
    pairs = [cipher, ring].map { [_1.method(:seal), _1.method(:open)] }
    pairs << [new_stream.method(:encrypt), new_stream.method(:decrypt)]
    pairs.product(KINDS) do |(seal, open), size|
      sealed, opened = Array.new(2) { +"old" }
      assert_same sealed, seal.call(bytes(size), aad: "aad", into: sealed)
      assert_raises(DecryptionError) { open.call(sealed, into: opened) }
      assert_empty opened
      assert_same opened, open.call(sealed, aad: "aad", into: opened)
      assert_bytes bytes(size), opened
    end
  end

  def test_the_string_keeps_its_memory_and_nothing_is_allocated
    sealed = cipher.seal(bytes(LARGE))
    into = cipher.open(sealed)
    cipher.seal("short", into:)
    assert_raises(DecryptionError) { cipher.open(sealed, aad: "wrong", into:) }
    assert_operator ObjectSpace.memsize_of(into), :>=, LARGE
    text = bytes(5000)
    before = GC.stat(:total_allocated_objects)
    1000.times { cipher.seal(text, into:) }
    assert_operator GC.stat(:total_allocated_objects) - before, :<, 100
  end

  def test_the_old_encoding_and_what_ruby_knew_of_the_old_bytes_are_dropped
    KINDS.product(%w[UTF-8 UTF-16LE UTF-32BE], [nil, "UTF-8", "UTF-32BE"]) do |size, old, encoding|
      text = ("é" * (size / 2)).encode(encoding || "UTF-8")
      into = ("a" * size).encode(old).tap(&:valid_encoding?)
      cipher.open(cipher.seal(text), encoding:, into:)
      assert into == (encoding ? text : text.b), "#{size} bytes from #{old} to #{encoding}"
      refute_predicate into, :ascii_only?
      assert_equal Encoding.find(encoding || "BINARY"), into.encoding
    end
  end

  def test_every_decryption_takes_an_encoding
    assert_equal "é", cipher.decrypt(NONCE, cipher.encrypt(NONCE, "é"), encoding: "UTF-8")
    assert_equal "é", cipher.decrypt_detached(NONCE, *cipher.encrypt_detached(NONCE, "é"), encoding: "UTF-8")
    stream = new_stream
    message = new_stream.encrypt("é")
    assert_raises(ArgumentError) { stream.decrypt(message, encoding: "unknown") }
    assert_equal "é", stream.decrypt(message, encoding: Encoding::UTF_8)
  end

  def test_a_frozen_or_locked_string_is_refused_before_a_stream_moves
    stream = new_stream
    KINDS.each do |size|
      into = bytes(size)
      [into, bytes(size)].each do |text|
        with_buffer(into) { assert_raises(RuntimeError) { stream.encrypt(text, into:) } }
      end
      [into.freeze, bytes(size)].each { |text| assert_raises(FrozenError) { stream.encrypt(text, into:) } }
      assert_bytes bytes(size), into
    end
    assert_raises(TypeError) { stream.encrypt("text", into: []) }
    assert_equal 0, stream.message_index
  end

  def test_strings_that_share_its_bytes_keep_them
    KINDS.each do |size|
      into = bytes(size)
      copy = into.dup
      tail = into.byteslice(1..)
      cipher.encrypt(NONCE, copy, aad: tail, into:)
      assert_bytes bytes(size), copy
      assert_bytes bytes(size)[1..], tail
      assert_bytes bytes(size), cipher.decrypt(NONCE, into, aad: tail)
    end
  end

  def test_it_may_be_an_input_which_a_failure_then_spares
    KINDS.each do |size|
      into = bytes(size)
      sealed = cipher.seal(into, aad: into, into:).unpack1("a*")
      assert_raises(DecryptionError) { cipher.open(into, into:) }
      assert_bytes sealed, into
      assert_bytes bytes(size), cipher.open(into, aad: bytes(size), into:)
      into.replace(NONCE)
      assert_bytes cipher.encrypt(NONCE, bytes(size)), cipher.encrypt(into, bytes(size), into:)
    end
  end

  def test_a_locked_input
    text = bytes(5000)
    with_buffer(text) { assert_bytes cipher.encrypt(NONCE, text), cipher.encrypt(NONCE, text, into: +"") }
  end

  # AES-GCM-SIV writes all the plaintext before it knows that the tag is wrong.
  def test_another_thread_sees_nothing_of_a_forgery
    siv = Cipher.new(KEY, algorithm: "aes-256-gcm-siv")
    sealed = siv.seal("\xa7" * (LARGE * 8))
    into = +"old"
    seen = []
    work = -> { assert_raises(DecryptionError) { siv.open(sealed, aad: "wrong", into:) } }
    mid_call(work) { |worker| seen |= [into.dup] while worker.alive? && !Thread.pass }
    assert_equal [""], seen | [into]
    refute_empty seen
  end

  def test_the_result_replaces_what_another_thread_wrote
    large = bytes(LARGE * 8)
    changes = [->(s) { s << ("é" * 5000) }, ->(s) { s.replace(large) }, ->(s) { cipher.seal("", into: s) }]
    [[large, ""], ["short", large]].product(changes) do |(text, aad), change|
      sealed = cipher.seal(text, aad:)
      into = +""
      mid_call(-> { cipher.open(sealed, aad:, into:) }) do
        change.call(into)
        GC.compact
      end
      assert_bytes text, into
    end
    assert_bytes bytes(LARGE * 8), large
  end

  def test_a_string_that_another_thread_freezes_stays_empty
    sealed = cipher.seal(bytes(LARGE * 8))
    into = +"old"
    assert_raises(FrozenError) { mid_call(-> { cipher.open(sealed, into:) }) { into.freeze } }
    assert_empty into
  end

  def test_compaction_at_every_allocation
    assert_equal "true", run_script(<<~RUBY)
      cipher = ChaCha20Blake3::Cipher.new("k" * 32)
      large = "a" * #{LARGE}
      GC.auto_compact = true
      GC.stress = true
      results = [[10, ""], [500, ""], [3000, ""], [10, large], [500, large]].map do |size, aad|
        into = cipher.seal("x" * size, aad:, into: String.new(capacity: 100))
        cipher.open(into, aad:, into: +"") == "x" * size && cipher.open(into, aad:, into:) == "x" * size
      end
      GC.stress = false
      print results.all?
    RUBY
  end
end
