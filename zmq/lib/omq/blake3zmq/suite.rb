# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # The protocol's constructions, over a `crypto:` backend.
    class Suite
      PROTOCOL = "BLAKE3ZMQ-1.0"
      NONCE_SIZE = 24
      COOKIE_SIZE = 152
      COOKIE_CONTEXT = "#{PROTOCOL} cookie".freeze
      # The contexts of each key and its nonce.
      CONTEXTS = %w[HELLO WELCOME INITIATE VOUCH READY client->server server->client].to_h do |name|
        [name, ["#{PROTOCOL} #{name} key".freeze, "#{PROTOCOL} #{name} nonce".freeze].freeze]
      end.freeze

      def self.for(crypto) = (crypto.equal?(Crypto) ? NativeSuite : Suite).new(crypto)

      # The backend's classes are looked up once, because Ruby cannot cache a constant that is reached
      # through a variable, as in `crypto::Cipher`.
      def initialize(crypto)
        raise ArgumentError, "crypto is nil: leave it out for the default backend" if crypto.nil?

        @crypto = crypto
        @hash = crypto::Hash
        @cipher = crypto::Cipher
        @stream = crypto::Stream
        @public_key = crypto::PublicKey
        @private_key = crypto::PrivateKey
      end

      attr_reader :crypto

      def digest(before, bytes) = @hash.digest(before + bytes)

      def generate = @private_key.generate

      def public_key(bytes) = @public_key.new(bytes)

      def secret_bytes(generated_key) = generated_key.to_s

      # A cookie holds the server's ephemeral secret, so its key is used once and not kept. One that
      # outlived its handshake would let the server's memory open a recording of that connection.
      def seal_cookie(text)
        cipher = @cipher.new(@hash.derive_key(COOKIE_CONTEXT, @crypto.random_bytes(32), size: 32))
        nonce = @crypto.random_bytes(NONCE_SIZE)
        nonce + cipher.encrypt(nonce, text, aad: "COOKIE")
      end

      def seal_box(name, key_material, nonce_material, text)
        cipher = @cipher.new(derive_key(name, key_material))
        cipher.encrypt(derive_nonce(name, nonce_material), text, aad: name)
      end

      # @return [String, nil] nil if the box is not genuine
      def open_box(name, key_material, nonce_material, box)
        cipher = @cipher.new(derive_key(name, key_material))
        cipher.decrypt(derive_nonce(name, nonce_material), box, aad: name)
      rescue @crypto::CryptoError
        nil
      end

      def stream(name, material) = @stream.new(derive_key(name, material), derive_nonce(name, material))

      # One backend raises an error of its own for a key of low order, and another returns zeros.
      def agree(secret_key, public_bytes)
        shared = secret_key.diffie_hellman(peer(public_bytes))
        # `sum` takes the same time for any secret, and 32 bytes cannot overflow it.
        raise Error, "the shared secret is zero" if shared.sum.zero?

        shared
      rescue StandardError => e
        raise Error, "the peer's key is unusable: #{e.message}"
      end

      # @return [Object] the backend's PrivateKey, once it is known to match `public_key`
      def key_pair(public_key, secret_key)
        secret = key(:PrivateKey, "secret_key", secret_key)
        return secret if secret.public_key.to_s == key(:PublicKey, "public_key", public_key).to_s

        raise ArgumentError, "public_key does not belong to secret_key"
      end

      # @param value [String, Object] raw bytes, or an instance of the backend's class `kind`
      def key(kind, argument, value)
        type = @crypto.const_get(kind)
        return value if value.is_a?(type)
        raise ArgumentError, "must be a key, got nil" if value.nil?
        raise TypeError, "must be a String or a #{type}, got #{value.class}" unless value.is_a?(String)

        type.new(value.b)
      rescue ArgumentError, TypeError => e
        raise e.class, "#{argument}: #{e.message}", cause: nil
      end

      private

      def peer(bytes) = @public_key.new(bytes)

      def derive_key(name, material) = @hash.derive_key(CONTEXTS[name][0], material, size: 32)

      def derive_nonce(name, material) = @hash.derive_key(CONTEXTS[name][1], material, size: NONCE_SIZE)
    end

    # The same bytes for the default backend, with one native call for each construction. The keys
    # that it makes up never reach the user, so they go without the backend's wrappers.
    class NativeSuite < Suite
      include ChaCha20Blake3::Zmtp::Boxes

      def generate = ChaCha20Blake3::Hazmat::X25519.generate

      def secret_bytes(generated_key) = generated_key.secret_key

      private

      def peer(bytes) = bytes
    end
  end
end
