# frozen_string_literal: true

require_relative "test_helper"

# Each script has a process to itself, because a first Ractor changes how the whole VM runs.
class RactorTest < TestCase
  def test_key_holders_are_shareable
    [cipher, ring, new_stream].each do |holder|
      assert Ractor.shareable?(holder)
      assert_same holder, Ractor.make_shareable(holder)
    end
  end

  def test_ractors_share_a_cipher
    assert_equal "[true, true, :refused]\n" * 4, run_ractors(<<~RUBY, "ChaCha20Blake3::Cipher.new('k' * 32)")
      results = [100, #{LARGE}].map { |size| shared.open(shared.seal("x" * size)) == "x" * size }
      begin; shared.open(""); rescue ChaCha20Blake3::DecryptionError; results << :refused; end
      results.inspect
    RUBY
  end

  def test_ractors_share_a_keyring
    ring = "ChaCha20Blake3::Keyring.new({ 1 => 'k' * 32 }, current: 1, algorithm: 'aes-256-gcm-siv')"
    assert_equal "true\n" * 4, run_ractors(<<~RUBY, ring)
      ([100] * 1000 << #{LARGE}).all? { |size| shared.open(shared.seal("x" * size)) == "x" * size }
    RUBY
  end

  def test_ractors_on_one_stream_never_share_a_nonce
    stream = "ChaCha20Blake3::Stream.new('k' * 32, 'n' * 24)"
    tags = run_ractors("Array.new(5000) { shared.encrypt('').unpack1('H*') }", stream).split
    reference = Stream.new("k" * 32, "n" * 24)
    assert_equal Array.new(20_000) { hex(reference.encrypt("")) }.sort, tags.sort
  end

  def test_the_module_works_inside_a_ractor
    assert_equal "32\n" * 4, run_ractors(<<~RUBY, "nil")
      key, nonce = ChaCha20Blake3.generate_key_and_nonce
      key = ChaCha20Blake3.derive_key(ChaCha20Blake3.backend, key)
      ChaCha20Blake3::Cipher.new(key).decrypt(nonce, ChaCha20Blake3::Stream.new(key, nonce).encrypt(key)).size
    RUBY
  end

  private

  # Runs `body` in four Ractors that are given one object, and returns their values as lines.
  def run_ractors(body, shared)
    run_script(<<~RUBY)
      object = #{shared}
      ractors = Array.new(4) { Ractor.new(object) { |shared| #{body} } }
      puts ractors.map { _1.respond_to?(:value) ? _1.value : _1.take }
    RUBY
  end
end
