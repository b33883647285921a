# frozen_string_literal: true

require_relative "test_helper"

class ModuleTest < TestCase
  def test_constants
    assert_equal [32, 24, 32], %i[KEY_SIZE NONCE_SIZE TAG_SIZE].map { ChaCha20Blake3.const_get(_1) }
    assert_equal StandardError, DecryptionError.superclass
  end

  def test_the_gem_and_the_core_have_one_version
    assert_equal ChaCha20Blake3.module_eval("Native::VERSION", __FILE__, __LINE__), ChaCha20Blake3::VERSION
  end

  def test_keys_and_nonces_are_frozen_binary_and_fresh
    values = Array.new(50) { ChaCha20Blake3.generate_key_and_nonce }.flatten
    assert_equal [32, 24] * 50, values.map(&:bytesize)
    assert_equal values, values.uniq
    assert(values.all? { _1.frozen? && _1.encoding == Encoding::BINARY })
  end

  def test_including_the_module_gives_its_functions
    includer = Class.new { include ChaCha20Blake3 }.new
    sizes = includer.instance_eval { [generate_key, generate_nonce, derive_key("a", "b")].map(&:bytesize) }
    assert_equal [32, 24, 32], sizes
  end

  def test_derived_keys_depend_on_context_and_material
    keys = [["a", KEY], ["b", KEY], ["a", NONCE], ["a", bytes(LARGE)]].map { ChaCha20Blake3.derive_key(*_1) }
    assert_equal keys, keys.uniq
    assert(keys.all? { _1.frozen? && _1.encoding == Encoding::BINARY && _1.bytesize == 32 })
  end

  def test_derived_length_is_checked
    [1, 65_535].each { assert_equal _1, ChaCha20Blake3.derive_key("a", KEY, length: _1).bytesize }
    [0, -1, 65_536, 1 << 40, 1 << 70].each do |length|
      error = assert_raises(ArgumentError) { ChaCha20Blake3.derive_key("a", KEY, length:) }
      assert_match(/length.*#{length}/, error.message)
    end
    assert_raises(TypeError) { ChaCha20Blake3.derive_key("a", KEY, length: "32") }
  end

  def test_context_must_be_utf8
    assert_match(/UTF-8/, assert_raises(ArgumentError) { ChaCha20Blake3.derive_key("\xff", KEY) }.message)
  end

  def test_a_key_survives_as_text
    [KEY, KEY[0, 16]].each do |key|
      text = ChaCha20Blake3.encode_key(key)
      assert_match(/\Accb3-key1[a-z0-9]+\z/, text)
      decoded = [text, " #{text.upcase}\r\n"].map { ChaCha20Blake3.decode_key(_1) }
      assert_equal [key, key], decoded
      assert(decoded.all? { _1.frozen? && _1.encoding == Encoding::BINARY })
    end
  end

  def test_bad_key_text_is_refused_and_not_shown
    text = ChaCha20Blake3.encode_key(KEY)
    [text.chop, flip(text, 20), "#{text}\xff", "#{text}\n#{text}", hex(KEY), KEY, ""].each do |bad|
      refute_includes argument_error { ChaCha20Blake3.decode_key(bad) }, text[10, 8]
    end
    assert_match(/decode it first/, argument_error { Cipher.new(text) })
    assert_match(/16 or 32.*31/, argument_error { ChaCha20Blake3.encode_key(KEY.chop) })
    assert_raises(TypeError) { ChaCha20Blake3.decode_key(nil) }
  end

  def test_threads_can_be_set
    default = ChaCha20Blake3.threads
    ChaCha20Blake3.threads = 3
    [0, -1].each { |count| assert_raises(ArgumentError) { ChaCha20Blake3.threads = count } }
    assert_raises(TypeError) { ChaCha20Blake3.threads = nil }
    assert_equal 3, ChaCha20Blake3.threads
  ensure
    ChaCha20Blake3.threads = default
  end

  def test_the_environment_chooses_backend_and_threads
    assert_includes %w[avx512 avx2 neon portable], ChaCha20Blake3.backend
    env = { "CHACHA20BLAKE3_BACKEND" => "portable", "CHACHA20BLAKE3_THREADS" => "5" }
    assert_equal "portable5", run_script("print ChaCha20Blake3.backend, ChaCha20Blake3.threads", env:)
  end

  def test_a_bad_setting_is_an_error_that_names_it
    foreign = RUBY_PLATFORM.start_with?("x86_64") ? "neon" : "avx2"
    script = "begin; ChaCha20Blake3::Cipher.new('k' * 32); rescue ArgumentError; print $!.message; end"
    [%w[BACKEND fastest], ["BACKEND", foreign], %w[THREADS many]].each do |name, value|
      variable = "CHACHA20BLAKE3_#{name}"
      assert_includes run_script(script, env: { variable => value }), variable
    end
  end
end
