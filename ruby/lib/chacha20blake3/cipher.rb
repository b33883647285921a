# frozen_string_literal: true

module ChaCha20Blake3
  # Encrypts and decrypts messages under one key. It is frozen, and threads and Ractors can share it.
  #
  # Inputs are read as bytes, whatever their encoding. Results are new, mutable, BINARY Strings.
  #
  # @example
  #   cipher = ChaCha20Blake3::Cipher.new(ChaCha20Blake3.generate_key)
  #   sealed = cipher.seal("a secret", aad: "user 42")
  #   cipher.open(sealed, aad: "user 42") # => "a secret"
  #
  # @!attribute [r] algorithm
  #   @return [String] the name of the algorithm
  # @!attribute [r] key_size
  #   @return [Integer] the length of a key
  # @!attribute [r] nonce_size
  #   @return [Integer] the length of a nonce
  # @!attribute [r] tag_size
  #   @return [Integer] the length of a tag
  class Cipher
    include KeyHolder
    include Sealing

    # @param key [String] 32 secret bytes, or 16 for "aes-128-gcm"; this call freezes the String
    # @param algorithm [String] one of `ALGORITHMS`
    # @return [Cipher]
    # @raise [ArgumentError] if the key has another length, or the algorithm is unknown
    def self.new(key, algorithm: DEFAULT_ALGORITHM) = native_new(key, algorithm)

    # Encrypts under a nonce of your choice. Two messages under one key and nonce reveal each other,
    # so prefer {#seal} or a {Stream}.
    #
    # @param nonce [String] {#nonce_size} bytes, never used before with this key
    # @param plaintext [String]
    # @param aad [String] associated data: authenticated, but neither encrypted nor stored
    # @param into [String, nil] receives the result in place of a new String, and keeps its memory
    # @return [String] the ciphertext and the tag
    def encrypt(nonce, plaintext, aad: "", into: nil) = native_encrypt(nonce, plaintext, aad, into)

    # Checks and decrypts a result of {#encrypt}.
    #
    # @param nonce [String]
    # @param ciphertext [String] with the tag at its end
    # @param aad [String]
    # @param encoding [Encoding, String, nil] labels the result, as `String#force_encoding` does
    # @param into [String, nil] as for {#encrypt}; a failure leaves it empty, unless it is also an input
    # @return [String] the plaintext
    # @raise [DecryptionError] if the message is not genuine
    def decrypt(nonce, ciphertext, aad: "", encoding: nil, into: nil)
      native_decrypt(nonce, ciphertext, aad, encoding, into)
    end

    # {#encrypt}, with the tag apart.
    #
    # @param nonce (see #encrypt)
    # @param plaintext (see #encrypt)
    # @param aad (see #encrypt)
    # @return [Array(String, String)] the ciphertext and the tag
    def encrypt_detached(nonce, plaintext, aad: "") = native_encrypt_detached(nonce, plaintext, aad)

    # Checks and decrypts a result of {#encrypt_detached}.
    #
    # @param nonce [String]
    # @param ciphertext [String]
    # @param tag [String] {#tag_size} bytes
    # @param aad [String]
    # @param encoding [Encoding, String, nil] labels the result, as `String#force_encoding` does
    # @return [String] the plaintext
    # @raise [DecryptionError] if the message is not genuine
    def decrypt_detached(nonce, ciphertext, tag, aad: "", encoding: nil)
      native_decrypt_detached(nonce, ciphertext, tag, aad, encoding)
    end

    # @return [String] a description without the key
    def inspect = "#<#{self.class}>"
  end
end
