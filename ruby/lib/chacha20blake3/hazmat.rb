# frozen_string_literal: true

module ChaCha20Blake3
  # Bare primitives, for building or speaking other protocols. **Each is unsafe to use alone.**
  module Hazmat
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
