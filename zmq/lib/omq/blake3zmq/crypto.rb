# frozen_string_literal: true

require "securerandom"
require "chacha20blake3"
require "chacha20blake3/digest"

module OMQ
  module Blake3ZMQ
    # The default `crypto:` backend.
    module Crypto
      Cipher = ChaCha20Blake3::Cipher
      Stream = ChaCha20Blake3::Stream
      CryptoError = ChaCha20Blake3::DecryptionError
      TAG_SIZE = ChaCha20Blake3::TAG_SIZE

      X25519 = ChaCha20Blake3::Hazmat::X25519
      private_constant :X25519

      # An X25519 public key. Equal keys are the same Hash key.
      class PublicKey
        # @param text [String] `ccb3-recipient1…`, as `ccb3 keygen --identity` prints
        # @return [PublicKey]
        def self.parse(text) = new(X25519.decode_public_key(text))

        # @param bytes [String] 32 bytes
        def initialize(bytes)
          @bytes = X25519.check_public_key(bytes)
          freeze
        end

        # @return [String] the 32 bytes
        def to_s = @bytes

        # @return [String] the text that {parse} and {Blake3ZMQ.allow_list} read
        def encode = X25519.encode_public_key(@bytes)

        def ==(other) = other.is_a?(PublicKey) && @bytes == other.to_s
        alias eql? ==

        def hash = @bytes.hash

        def inspect = "#<#{self.class} #{encode}>"
      end

      # An X25519 secret key.
      class PrivateKey
        include SecretHolder

        # @return [PrivateKey] a new one, from the operating system's random generator
        def self.generate = new(X25519.generate)

        # @param path [String, #to_path] a file from `ccb3 keygen --identity`
        # @return [PrivateKey]
        def self.load(path) = new(X25519.load(path))

        # @param key [String, ChaCha20Blake3::Hazmat::X25519] 32 secret bytes, or the key that holds them
        def initialize(key)
          @key = key.is_a?(X25519) ? key : X25519.new(key)
          freeze
        end

        # @return [PublicKey]
        def public_key = PublicKey.new(@key.public_key)

        # @param peer [PublicKey, String]
        # @return [String] the raw shared secret
        def diffie_hellman(peer) = @key.diffie_hellman(peer.to_s)

        # @return [String] the 32 **secret** bytes
        def to_s = @key.secret_key

        def inspect = "#<#{self.class} #{public_key.encode}>"
      end

      # BLAKE3.
      module Hash
        def self.digest(data) = ChaCha20Blake3::Digest::BLAKE3.digest(data)

        def self.derive_key(context, material, size: 32)
          ChaCha20Blake3.derive_key(context, material, length: size)
        end
      end

      def self.random_bytes(count) = SecureRandom.bytes(count)
    end
  end
end
