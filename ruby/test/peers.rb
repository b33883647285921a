# frozen_string_literal: true

require "openssl"

# Other libraries' versions of the standard ciphers.
module Peers
  RBNACL = begin
    require "rbnacl"
    { "chacha20-poly1305" => RbNaCl::AEAD::ChaCha20Poly1305IETF,
      "xchacha20-poly1305" => RbNaCl::AEAD::XChaCha20Poly1305IETF }
  rescue LoadError
    nil
  end

  module_function

  # `ciphertext || tag`, from OpenSSL.
  def encrypt(algorithm, key, nonce, plaintext, aad)
    if algorithm == "xchacha20-poly1305"
      return encrypt("chacha20-poly1305", hchacha20(key, nonce), "\0\0\0\0".b + nonce[16..], plaintext, aad)
    end

    context = context(algorithm, key, nonce)
    context.auth_data = aad unless aad.empty?
    (plaintext.empty? ? "".b : context.update(plaintext)) + context.final + context.auth_tag
  end

  # `start` is the last four words of the first block's state: the counter, then the nonce.
  def chacha20(key, start, data) = context("chacha20", key, start).update(data)

  # OpenSSL has no HChaCha20, which is eight words of a ChaCha20 block before its input is added.
  def hchacha20(key, nonce)
    block = chacha20(key, nonce[0, 16], "\0" * 64).unpack("V*").values_at(0..3, 12..15)
    input = "expand 32-byte k".unpack("V*") + nonce.unpack("V4")
    block.zip(input).map { |sum, word| sum - word }.pack("V*")
  end

  def context(name, key, nonce)
    OpenSSL::Cipher.new(name).encrypt.tap do |context|
      context.key = key
      context.iv = nonce
    end
  end
end
