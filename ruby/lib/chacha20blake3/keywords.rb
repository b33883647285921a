# frozen_string_literal: true

module ChaCha20Blake3
  # Puts the keywords that every file call shares in the form that the extension takes.
  module Keywords
    module_function

    def lock(key: nil, passphrase: nil, recipients: nil, aad: "", algorithm: DEFAULT_ALGORITHM)
      [list(key), utf8(passphrase), list(recipients), aad, algorithm]
    end

    def unlock(key: nil, passphrase: nil, identity: nil, aad: "")
      [list(key), utf8(passphrase), list(identity), aad]
    end

    def list(value) = value.nil? ? [] : Array.try_convert(value) || [value]

    def utf8(passphrase)
      return if passphrase.nil?

      text = String.new(passphrase).encode(Encoding::UTF_8)
      text.valid_encoding? ? text : raise(EncodingError)
    rescue EncodingError
      # Ruby's own message would quote part of the passphrase.
      raise ArgumentError, "passphrase is not valid text in its encoding; label it with force_encoding",
            cause: nil
    end
  end
  private_constant :Keywords
end
