# frozen_string_literal: true

require_relative "test_helper"
require_relative "peers"

# What sets one algorithm apart from another. contract_test.rb has what they share.
module Parameters
  def test_reports_its_name_and_sizes
    lengths = TestCase::LENGTHS.fetch(algorithm)
    assert_equal algorithm, cipher.algorithm
    assert_equal lengths, [cipher.key_size, cipher.nonce_size, cipher.tag_size]
    assert_equal lengths.first(2), ChaCha20Blake3.generate_key_and_nonce(algorithm:).map(&:bytesize)
  end

  def test_other_sizes_are_refused
    assert_match(/key.* #{key.size} /, argument_error { TestCase::Cipher.new("#{key}!", algorithm:) })
    assert_match(/nonce.* #{nonce.size} /, argument_error { cipher.encrypt(nonce.chop, "") })
    assert_match(/tag.* #{cipher.tag_size} /, argument_error { cipher.decrypt_detached(nonce, "", "short") })
  end

  def test_seals_only_if_random_nonces_are_safe
    if TestCase::SEALING.include?(algorithm)
      sealed = cipher.seal("text")
      assert_equal cipher.encrypt(sealed[0, nonce.size], "text"), sealed[nonce.size..]
    else
      assert_match(/#{TestCase::SEALING.join('.*')}/, argument_error { cipher.seal("text") })
      assert_match(/cannot seal/, argument_error { ring })
    end
  end

  private

  def assert_agrees(sizes = TestCase::SIZES)
    sizes.product(["", bytes(13)]) do |size, aad|
      plaintext = bytes(size)
      theirs = yield plaintext, aad
      assert_bytes theirs, cipher.encrypt(nonce, plaintext, aad:)
      assert_bytes plaintext, cipher.decrypt(nonce, theirs, aad:)
    end
  end
end

ChaCha20Blake3::ALGORITHMS.each do |name|
  TestCase.for_algorithm(name, Parameters) do
    include Parameters

    case name
    when "aes-256-gcm-siv"
      def test_equals_openssl
        unless OpenSSL::OPENSSL_VERSION_NUMBER >= 0x30200000 && OpenSSL::VERSION >= "4"
          skip "AES-GCM-SIV needs OpenSSL 3.2 and version 4 of the openssl gem"
        end

        assert_agrees(TestCase::SIZES - [0]) { |text, aad| Peers.encrypt(algorithm, key, nonce, text, aad) }
      end

      def test_equals_the_rfc
        cipher = TestCase::Cipher.new("\1".ljust(32, "\0"), algorithm:)
        assert_equal "c2ef328e5c71c83b843122130f7364b761e0b97427e3df28",
                     hex(cipher.encrypt("\3".ljust(12, "\0"), "\1".ljust(8, "\0")))
      end
    when /gcm|poly1305/
      def test_equals_openssl = assert_agrees { |text, aad| Peers.encrypt(algorithm, key, nonce, text, aad) }
    end

    if name.end_with?("poly1305")
      def test_equals_rbnacl
        skip "this Ruby cannot load RbNaCl" unless Peers::RBNACL

        assert_agrees { |text, aad| Peers::RBNACL.fetch(algorithm).new(key).encrypt(nonce, text, aad) }
      end
    end
  end
end
