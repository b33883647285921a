# frozen_string_literal: true

module ChaCha20Blake3
  # Puts the keywords that every file call shares in the form that the extension takes.
  module Keywords
    module_function

    def lock(key: nil, passphrase: nil, recipients: nil, aad: "", **choices)
      [list(key), utf8(passphrase), list(recipients), aad, layout(**choices)]
    end

    def layout(algorithm: nil, format: nil, armor: nil, chunk_size: nil)
      [algorithm, format, armor, chunk_size]
    end

    # Sorts the keywords of `rekey_file` into those that open the old file and those for the new one.
    def rekey(new_key: nil, new_passphrase: nil, new_recipients: nil, new_aad: nil, **rest)
      old = rest.slice(:key, :passphrase, :identity, :aad)
      new = { key: new_key, passphrase: new_passphrase, recipients: new_recipients }
      # `layout` raises for any other keyword. That includes `recipients:`, which could be meant for
      # either the old file or the new one.
      choices = rest.except(*old.keys).tap { layout(**_1) }
      [unlock(**old), lock(**new, aad: new_aad || old.fetch(:aad, ""), **choices)]
    end

    def unlock(key: nil, passphrase: nil, identity: nil, aad: "")
      [list(key), utf8(passphrase), list(identity), aad]
    end

    def list(value) = value.nil? ? [] : Array.try_convert(value) || [value]

    def count(name, value)
      count = Integer.try_convert(value) or raise TypeError, "#{name} must be an Integer, got #{value.class}"
      count.negative? ? raise(ArgumentError, "negative #{name} #{count} given") : count
    end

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
