# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # The keys and associated data of an attribute, for the `encryptor:` option of `encrypts`. It has the
    # methods that Rails expects of an encryptor. It never compresses, so that the length of a token
    # says nothing about its content.
    #
    # @example
    #   encrypts :ssn, encryptor: ChaCha20Blake3::ActiveRecord::Encryptor.new(aad: "users.ssn")
    class Encryptor
      # @return [String]
      attr_reader :aad

      # @param keyring [Keyring, #call] by default, {ActiveRecord.keyring}
      # @param aad [String] a value opens only in a column with the same `aad`
      def initialize(keyring = (default = true), aad: "")
        @keyring = Deferred.new(keyring, Keyring) unless default
        @aad = -aad.to_str
      end

      # @return [Keyring]
      def keyring = @keyring ? @keyring.value : ActiveRecord.keyring

      # @param text [String]
      # @return [String] a token
      def encrypt(text, cipher_options: {}, **)
        keyring.seal_token(text, aad:, deterministic: cipher_options.fetch(:deterministic, false))
      end

      # @param token [String]
      # @return [String] labelled as UTF-8
      # @raise [::ActiveRecord::Encryption::Errors::Decryption]
      def decrypt(token, **)
        keyring.open_token(token, aad:, encoding: Encoding::UTF_8)
      rescue DecryptionError => e
        raise ::ActiveRecord::Encryption::Errors::Decryption, e.message
      end

      # @return [Boolean] whether `text` starts as a token does, so a damaged token counts too
      def encrypted?(text) = text.is_a?(String) && text.start_with?("ccb3.")

      # @return [Boolean] false, as tokens are text
      def binary? = false
    end
  end
end
