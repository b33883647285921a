# frozen_string_literal: true

module ChaCha20Blake3
  # A sequence of messages whose nonces count up from a first one, so that a message that was
  # replayed, reordered or sent after a lost one fails to decrypt.
  #
  # One counter serves {#encrypt} and {#decrypt}: each direction of a conversation needs a Stream at
  # both ends, with its own key or nonce. Threads and Ractors can share a Stream.
  #
  # @example
  #   key, nonce = ChaCha20Blake3.generate_key_and_nonce
  #   sender = ChaCha20Blake3::Stream.new(key, nonce)
  #   receiver = ChaCha20Blake3::Stream.new(key, nonce)
  #   receiver.decrypt(sender.encrypt("first")) # => "first"
  #
  # @!attribute [r] message_index
  #   @return [Integer] the index of the next message, from 0
  class Stream
    include KeyHolder

    # @param key [String] 32 secret bytes; this call freezes the String
    # @param nonce [String] 24 random bytes, the first message's nonce; frozen likewise
    # @return [Stream]
    # @raise [ArgumentError] if either has another length
    def self.new(key, nonce) = native_new(key, nonce)

    # Encrypts the next message.
    #
    # @param plaintext [String]
    # @param aad [String] associated data: authenticated, but neither encrypted nor stored
    # @param into [String, nil] receives the result in place of a new String, and keeps its memory
    # @return [String] the ciphertext and the tag
    # @raise [RuntimeError] if the Stream was inherited through a fork, or has run out of nonces
    def encrypt(plaintext, aad: "", into: nil) = native_encrypt(plaintext, aad, into)

    # Checks and decrypts the next message. A failure leaves the Stream where it was.
    #
    # @param ciphertext [String] with the tag at its end
    # @param aad [String]
    # @param encoding [Encoding, String, nil] labels the result, as `String#force_encoding` does
    # @param into [String, nil] as for {#encrypt}; a failure leaves it empty, unless it is also an input
    # @return [String] the plaintext
    # @raise [DecryptionError] if the message is not genuine, or not the next one
    def decrypt(ciphertext, aad: "", encoding: nil, into: nil)
      native_decrypt(ciphertext, aad, encoding, into)
    end

    # @return [String] a description without the key or the nonce
    def inspect = "#<#{self.class} message_index=#{message_index}>"
  end
end
