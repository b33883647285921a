# frozen_string_literal: true

module ChaCha20Blake3
  # Messages that carry their own random nonce, for {Cipher} and {Keyring}.
  module Sealing
    # Encrypts under a fresh random nonce, which becomes part of the result.
    #
    # @param plaintext [String]
    # @param aad [String] associated data: authenticated, but neither encrypted nor stored
    # @param into [String, nil] receives the result in place of a new String, and keeps its memory
    # @return [String] the nonce, the ciphertext and the tag; a {Keyring} puts its current key's id
    #   in four bytes before them
    # @raise [ArgumentError] with AES-GCM or "chacha20-poly1305", whose random nonces are safe for
    #   only 2**32 messages
    def seal(plaintext, aad: "", into: nil) = native_seal(plaintext, aad, into)

    # Checks and decrypts a result of {#seal}.
    #
    # @param sealed [String]
    # @param aad [String] the associated data that the message was sealed with
    # @param encoding [Encoding, String, nil] labels the result, as `String#force_encoding` does
    # @param into [String, nil] as for {#seal}; a failure leaves it empty, unless it is also an input
    # @return [String] the plaintext
    # @raise [DecryptionError] if the message is not genuine, or names a key that a {Keyring} lacks
    def open(sealed, aad: "", encoding: nil, into: nil) = native_open(sealed, aad, encoding, into)

    # Seals each message. Each result also opens with {#open}. With ChaCha20-BLAKE3 each SIMD lane
    # takes a different message, so short ones go several times as fast as in a loop.
    #
    # @param plaintexts [Array<String>]
    # @param aad [String] the associated data of every message
    # @param aads [Array<String>, nil] in place of `aad`, one for each message
    # @return [Array<String>]
    def seal_many(plaintexts, aad: "", aads: nil) = native_seal_many(plaintexts, aad, aads)

    # Opens each message, or none.
    #
    # @param sealed [Array<String>]
    # @param aad (see #seal_many)
    # @param aads (see #seal_many)
    # @param encoding [Encoding, String, nil] labels the results, as `String#force_encoding` does
    # @return [Array<String>]
    # @raise [DecryptionError] with the `index` of the first message that is not genuine
    def open_many(sealed, aad: "", aads: nil, encoding: nil)
      label(native_open_many(sealed, aad, aads), encoding)
    end

    private

    def label(strings, encoding)
      encoding &&= Encoding.find(encoding)
      encoding ? strings.each { _1.force_encoding(encoding) } : strings
    end
  end
end
