# frozen_string_literal: true

module ChaCha20Blake3
  # A {Keyring}'s tokens: encrypted values as text that is safe in a URL, a cookie or a column.
  module Tokens
    # Encrypts under the current key.
    #
    # @param data [String]
    # @param aad [String] associated data: authenticated, but neither encrypted nor stored
    # @param expires_in [Numeric, nil] for how many seconds the token opens
    # @param deterministic [Boolean] gives equal data an equal token, so that a database can search for
    #   it; anyone who sees two such tokens can tell whether their data is equal
    # @return [String] it starts with `ccb3.`
    # @raise [ArgumentError] if both `expires_in` and `deterministic` are given
    def seal_token(data, aad: "", expires_in: nil, deterministic: false)
      native_seal_token(data, aad, expires_in.nil? ? nil : seconds(expires_in), deterministic)
    end

    # Checks and decrypts a result of {#seal_token}, under any of the keys.
    #
    # @param token [String]
    # @param aad [String] the associated data that the token was sealed with
    # @param encoding [Encoding, String, nil] labels the result, as `String#force_encoding` does
    # @return [String] the data
    # @raise [DecryptionError] if the token is not genuine
    # @raise [ExpiredError] if it is, but its time is over
    def open_token(token, aad: "", encoding: nil) = native_open_token(token, aad, encoding)

    # The deterministic token of `data` under each key, in the order of {Keyring#ids}. A search for any
    # of them finds a row whichever key sealed it.
    #
    # @param data [String]
    # @param aad [String]
    # @return [Array<String>]
    def search_tokens(data, aad: "") = native_search_tokens(data, aad)

    # The {#seal_token} of each value.
    #
    # @param values [Array<String>]
    # @param aad [String] the associated data of every value
    # @param aads [Array<String>, nil] in place of `aad`, one for each value
    # @param expires_in (see #seal_token)
    # @param deterministic (see #seal_token)
    # @return [Array<String>]
    def seal_token_many(values, aad: "", aads: nil, expires_in: nil, deterministic: false)
      expires_in = seconds(expires_in) unless expires_in.nil?
      label(native_seal_token_many(values, aad, aads, expires_in, deterministic), Encoding::UTF_8)
    end

    # Opens each token, or none.
    #
    # @param tokens [Array<String>]
    # @param aad (see #seal_token_many)
    # @param aads (see #seal_token_many)
    # @param encoding (see #open_token)
    # @return [Array<String>]
    # @raise [DecryptionError, ExpiredError] with the `index` of the first token that does not open
    def open_token_many(tokens, aad: "", aads: nil, encoding: nil)
      label(native_open_token_many(tokens, aad, aads), encoding)
    end

    # The {#search_tokens} of each value.
    #
    # @param values (see #seal_token_many)
    # @param aad (see #seal_token_many)
    # @param aads (see #seal_token_many)
    # @return [Array<Array<String>>]
    def search_tokens_many(values, aad: "", aads: nil)
      native_tokens_by_key(values, aad, aads).each { label(_1, Encoding::UTF_8) }.transpose
    end

    private

    # A Time has `to_f` too, and would give a token that lasts for decades.
    def seconds(time)
      return time.to_f if time.is_a?(Numeric)

      raise TypeError, "expires_in must be a number of seconds, got #{time.class}"
    end
  end
end
