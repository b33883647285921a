# frozen_string_literal: true

require_relative "test_helper"
require "chacha20blake3/digest"
require "pathname"
require "tempfile"

class DigestTest < TestCase
  include ChaCha20Blake3::Digest

  ALL = { BLAKE2b => [64, 128], BLAKE2s => [32, 64], BLAKE2bp => [64, 128], BLAKE2sp => [32, 64],
          BLAKE3 => [32, 64] }.freeze

  def test_the_default_lengths
    ALL.each do |function, (length, block)|
      digest = function.new

      assert_equal [length, length, block], [digest.digest_length, digest.size, digest.block_length]
      assert_equal length, function.digest("").bytesize
      assert_equal [7, 7], [function.new(length: 7).length, function.digest("", length: 7).bytesize]
    end
  end

  def test_any_split_of_the_input_gives_the_one_shot_digest
    random = Random.new(1)
    ALL.each_key do |function|
      [0, 1, 129, 5000, 700_001].product([{}, { key: KEY, length: 20 }]) do |size, options|
        input = bytes(size)
        cuts = [0, *Array.new(4) { random.rand(0..size) }.sort, size]
        digest = function.new(**options)
        cuts.each_cons(2) { |from, to| (digest << input[from...to]).digest }

        assert_equal function.digest(input, **options), digest.digest
      end
    end
  end

  def test_each_form_of_a_digest_agrees
    ALL.each_key do |function|
      raw = function.digest("abc", key: KEY)
      digest = function.new(key: KEY).update("abc")

      assert_equal [Encoding::BINARY, Encoding::US_ASCII], [raw.encoding, digest.hexdigest.encoding]
      assert_equal [hex(raw)] * 3, [function.hexdigest("abc", key: KEY), digest.hexdigest, digest.to_s]
      assert_equal [[raw].pack("m0")] * 2, [function.base64digest("abc", key: KEY), digest.base64digest]
    end
  end

  def test_it_resets_when_rubys_own_digests_do
    steps = [[:digest], [:hexdigest], [:base64digest], [:digest!], [:hexdigest!], [:base64digest!], [:new],
             [:reset], [:digest, "x"], [:hexdigest, "x"], [:base64digest, "x"]]
    steps.each do |step|
      resets = [Digest::SHA256.new, BLAKE3.new(key: KEY)].map do |digest|
        empty = digest.hexdigest
        digest.update("abc").public_send(*step)
        digest == empty
      end

      assert_equal(*resets, step.inspect)
    end
    assert_equal BLAKE3.digest("x", key: KEY), BLAKE3.new(key: KEY).update("abc").digest("x")
    assert_equal BLAKE3.digest("", key: KEY), BLAKE3.new(key: KEY).update("abc").new.digest
  end

  def test_copies_diverge
    ALL.keys.product(%i[dup clone]) do |function, copy|
      original = function.new << "a"
      other = original.public_send(copy) << "b"

      assert_equal [function.digest("ac"), function.digest("ab")], [(original << "c").digest, other.digest]
    end
  end

  def test_equality
    digest = BLAKE2b.new(key: KEY) << "abc"

    assert_equal digest, digest.dup
    assert_equal digest, digest.hexdigest
    [digest.dup << "d", digest.hexdigest.chop, digest.digest, Digest::SHA512.new, nil, 1].each do |other|
      refute_operator digest, :==, other
    end
  end

  def test_a_file_is_hashed_as_its_bytes
    input = "\r\n".b + bytes(LARGE + 5)
    Tempfile.create(binmode: true) do |file|
      file.write(input)
      file.close

      ALL.each_key { assert_equal _1.digest(input, key: KEY), _1.file(Pathname(file.path), key: KEY).digest }
    end
    assert_raises(Errno::ENOENT) { BLAKE3.file("no such file") }
  end

  def test_blake3_derives_keys_and_has_any_length
    assert_equal ChaCha20Blake3.derive_key("é", KEY, length: 99), BLAKE3.digest(KEY, context: "é", length: 99)
    assert_equal BLAKE3.hexdigest("abc"), BLAKE3.hexdigest("abc", length: 100_000)[0, 64]
  end

  def test_inspect_shows_a_plain_digest_and_no_secret_one
    assert_equal "#<#{BLAKE3}: #{BLAKE3.hexdigest('')}>", BLAKE3.new.inspect
    [{ key: KEY }, { context: "c" }].each { assert_equal "#<#{BLAKE3}: keyed>", BLAKE3.new(**_1).inspect }
    assert_raises(TypeError) { Marshal.dump(BLAKE3.new(key: KEY)) }
  end

  def test_bad_input_is_refused
    assert_equal("length must be between 1 and 32, got 33", argument_error { BLAKE2s.new(length: 33) })
    assert_equal("BLAKE3 takes no salt", argument_error { BLAKE3.digest("", salt: "s") })
    assert_equal("context must be valid UTF-8", argument_error { BLAKE3.new(context: "\xff") })
    assert_match(/length/, argument_error { BLAKE3.new(length: -1) })
    [-> { BLAKE3.digest(nil) }, -> { BLAKE3.new << 1 }, -> { BLAKE3.new.digest(nil) },
     -> { BLAKE3.new(key: 1) }, -> { BLAKE2b.new(key: false) }].each { assert_raises(TypeError, &_1) }
  end

  def test_the_one_shot_calls_take_arguments_as_a_ruby_method_would
    text = Struct.new(:to_str).new("abc")
    assert_equal BLAKE2b.digest("abc", key: "abc"), Class.new(BLAKE2b).digest(text, key: text, length: nil)
    assert_equal("unknown keyword: :size", argument_error { BLAKE3.digest("", size: 1) })
    assert_equal('unknown keyword: "key"', argument_error { BLAKE3.hexdigest("", "key" => KEY) })
    [[], ["", ""], ["", { key: KEY }]].each do |arguments|
      assert_match(/wrong number/, argument_error { BLAKE3.digest(*arguments) })
    end
    assert_match(/wrong number/, argument_error { BLAKE3.digest("", "", key: KEY) })
    assert_match(/wrong number/, argument_error { BLAKE3.digest(key: KEY) })
  end

  def test_hex_of_every_length
    (1..130).each do |length|
      assert_equal hex(BLAKE3.digest("", length:)), BLAKE3.hexdigest("", length:)
    end
  end

  def test_threads_that_share_a_digest_lose_no_update
    input = bytes(LARGE)
    digest = BLAKE3.new
    Array.new(4) { Thread.new { 3.times { (digest << input).hexdigest } } }.each(&:join)

    assert_equal BLAKE3.digest(input * 12), digest.digest
  end

  def test_a_large_input_releases_the_gvl_and_a_forked_child_never_sees_half_an_update
    input = bytes(LARGE) * 32
    digest = nil
    whole = [BLAKE2s.digest(""), BLAKE2s.digest(input)]
    mid_call(-> { (digest = BLAKE2s.new) << input }) do
      child = fork do
        exit!(whole.include?(digest.digest))
      rescue RuntimeError => e
        exit!(e.message.include?("forked") && digest.reset.digest == whole[0])
      end

      assert_predicate Process.wait2(child)[1], :success?
    end
    assert_equal whole[1], digest.digest
  end

  def test_a_signal_handler_can_hash
    script = <<~RUBY
      require "chacha20blake3/digest"
      trap("USR1") { print(ChaCha20Blake3::Digest::BLAKE3.new << "a") || exit }
      Process.kill("USR1", Process.pid) && sleep
    RUBY

    assert_equal BLAKE3.hexdigest("a"), run_script(script)
  end

  # A collection inside `update` gives the signals time to arrive just before the GVL is released.
  def test_a_signal_handler_can_use_the_digest_that_it_interrupts
    assert_equal "true", run_script(<<~RUBY)
      require "chacha20blake3/digest"
      digest, input, nothing, started = ChaCha20Blake3::Digest::BLAKE3.new, "x" * #{LARGE}, "", false
      trap("USR1") { started = digest << nothing }
      parent = Process.pid
      sender = fork do
        200.times { Process.kill("USR1", parent) && sleep(0.001) }
        sleep(60) && Process.kill("KILL", parent)
      end
      sleep 0.001 until started
      GC.stress = true
      10.times { digest << input }
      GC.stress = false
      Process.kill("KILL", sender) && Process.wait(sender)
      print digest == digest.class.hexdigest(input * 10)
    RUBY
  end

  def test_ractors_hash
    script = <<~RUBY
      require "blake2b"
      ractor = Ractor.new { [Blake2b.hex("a"), (ChaCha20Blake3::Digest::BLAKE3.new << "a").hexdigest] }
      puts ractor.respond_to?(:value) ? ractor.value : ractor.take
    RUBY

    assert_equal [BLAKE2b.hexdigest("a", length: 32), BLAKE3.hexdigest("a")], run_script(script).split
  end
end
