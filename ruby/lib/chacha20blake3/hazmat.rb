# frozen_string_literal: true

module ChaCha20Blake3
  # Bare primitives, for building or speaking other protocols. **Each is unsafe to use alone.**
  module Hazmat
    # An X25519 secret key (RFC 7748). Raw keys are frozen, BINARY Strings of 32 bytes. Threads and
    # Ractors can share it.
    #
    # @!attribute [r] public_key
    #   @return [String]
    # @!attribute [r] secret_key
    #   @return [String]
    class X25519
      include KeyHolder

      # @param secret_key [String] any 32 secret bytes; they are copied
      # @return [X25519]
      def self.new(secret_key) = native_new(secret_key)

      # @return [X25519] a new key, from the operating system's random generator
      def self.generate = native_generate

      # @param path [String, #to_path] a file from `ccb3 keygen --identity` or {Identity#save}
      # @return [X25519]
      def self.load(path) = native_load(path)

      # @param public_key [String]
      # @return [String] a frozen, BINARY copy
      # @raise [ArgumentError] unless it is 32 bytes
      def self.check_public_key(public_key) = native_check_public(public_key)

      # @param public_key [String] 32 bytes
      # @return [String] text that starts with `ccb3-recipient1`
      def self.encode_public_key(public_key) = native_encode_public(public_key)

      # Undoes {encode_public_key}.
      #
      # @param text [String]
      # @return [String] 32 bytes
      # @raise [ArgumentError] if the text is mistyped, cut short or not a public key
      def self.decode_public_key(text) = native_decode_public(text)

      # @param path [String, #to_path] one or more public keys as text, one to a line, with `#` comments
      # @return [Array<String>] 32 bytes each
      def self.load_public_keys(path) = native_load_public(path)

      # The raw shared secret. Put it through {ChaCha20Blake3.derive_key} before using it as a key.
      #
      # @param public_key [String] the peer's 32 bytes
      # @return [String] 32 bytes
      # @raise [ArgumentError] if the peer's key has low order, so that the secret would be zero
      def diffie_hellman(public_key) = native_diffie_hellman(public_key)

      # @return [String] a description without the secret key
      def inspect = "#<#{self.class} #{X25519.encode_public_key(public_key)}>"
    end

    module_function

    # XORs data with the ChaCha20 keystream, which both encrypts and decrypts. Nothing is
    # authenticated.
    #
    # @param key [String] 32 bytes
    # @param nonce [String] 12 bytes (RFC 8439, a 32-bit counter), or 8 (the original) or 24
    #   (XChaCha20), both with a 64-bit counter
    # @param data [String]
    # @param counter [Integer] the number of the first 64-byte block
    # @return [String] as long as `data`
    # @raise [ArgumentError] if the data would run past the end of the counter
    def chacha20(key, nonce, data, counter: 0) = Native.chacha20(key, nonce, data, counter)

    # Computes a Poly1305 tag. Compare tags in constant time.
    #
    # @param key [String] 32 bytes that authenticate no other message
    # @param data [String]
    # @return [String] 16 bytes
    def poly1305(key, data) = Native.poly1305(key, data)
  end
end
