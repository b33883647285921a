# frozen_string_literal: true

module ChaCha20Blake3
  # Many messages in one call, for {Cipher} and {Keyring}. With ChaCha20-BLAKE3 each SIMD lane takes
  # a different message, so short ones go several times as fast as in a loop.
  module Batches
    # Seals each message. Each result also opens with `open`.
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
      plaintexts = native_open_many(sealed, aad, aads)
      encoding = Encoding.find(encoding) if encoding
      encoding ? plaintexts.each { _1.force_encoding(encoding) } : plaintexts
    end
  end
end
