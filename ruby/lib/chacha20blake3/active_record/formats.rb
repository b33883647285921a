# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # The forms that a stored value can have. Each says whether a stored String looks like its own
    # (`claims?`), turns one into plaintext (`open`), and lists those that equal a plaintext (`search`),
    # which only a deterministic form can do.
    module Formats
      # Tokens. Without an encryptor of their own, they use that of Rails' context, or the default one.
      class Tokens
        DEFAULT = Encryptor.new

        def initialize(encryptor, scheme)
          @encryptor = encryptor
          @deterministic = scheme.deterministic?
          @downcase = scheme.downcase?
        end

        def claims?(stored) = DEFAULT.encrypted?(stored)

        def open(stored, context = Encryption.encryptor) = encryptor(context).decrypt(stored)

        def deterministic? = @deterministic

        def search(plain) = encryptor.keyring.search_tokens(fold(plain), aad: encryptor.aad)

        def seal(plain, deterministic: @deterministic)
          encryptor.encrypt(fold(plain), cipher_options: { deterministic: })
        end

        # Whether {#seal} could have returned `stored` for `plain`.
        def current?(stored, plain)
          return stored == seal(plain) if @deterministic

          self.open(stored).b == fold(plain).b && !encryptor.keyring.stale?(stored) &&
            stored != seal(plain, deterministic: true)
        rescue Errors::Decryption
          false
        end

        private

        def fold(plain) = @downcase ? plain.downcase : plain

        def encryptor(context = Encryption.encryptor)
          @encryptor || (context.is_a?(Encryptor) ? context : DEFAULT)
        end
      end

      # What Rails' own encryption wrote under one scheme.
      class Rails
        MESSAGE = %r{\A\{"p":"[A-Za-z0-9+/=]*(?:","h":|\z)}

        def initialize(scheme, binary)
          cast_type = binary ? ::ActiveModel::Type::Binary.new : ::ActiveModel::Type::String.new
          @type = Encryption::EncryptedAttributeType.new(scheme:, cast_type:, previous_type: true)
        end

        def claims?(stored) = type.encrypted?(stored)

        def open(stored) = type.deserialize(stored)

        def deterministic? = @type.deterministic?

        def search(plain) = [type.serialize(plain).to_s]

        private

        # Inside a scheme's context, Rails would run PBKDF2 for every value unless it has the key already.
        def type = @type.tap(&:key_provider)
      end

      # What Lockbox's `has_encrypted` wrote.
      class Lockbox
        # Lockbox stores numbers in eight bytes, and the other types as text.
        PACKED = { integer: "q>", float: "G" }.freeze

        def initialize(box, type)
          @box = Deferred.new(box)
          @packed = PACKED[type]
        end

        # The shortest ciphertext has 28 bytes. Lockbox leaves an empty String as it is.
        def claims?(stored) = stored.empty? || stored.b.match?(%r{\A[A-Za-z0-9+/]{38,}={0,2}\z})

        def open(stored)
          return +"" if stored.empty?

          plain = @box.value.decrypt_str(stored)
          packed?(plain) ? plain.unpack1(@packed).to_s : plain
        rescue ::Lockbox::DecryptionError
          raise Errors::Decryption, "Lockbox cannot open the value"
        end

        def deterministic? = false

        private

        # A field that had no `type:` in Lockbox holds its number as text.
        def packed?(plain) = @packed && plain.bytesize == 8 && !plain.b.match?(/\A-?[\d.]+\z/)
      end

      # Values that were never encrypted: the column's default, and any other if the scheme allows it.
      class Plaintext
        def initialize(scheme, default, ciphertexts)
          @scheme = scheme
          @default = default
          @ciphertexts = ciphertexts
        end

        def claims?(stored)
          return true if stored == @default

          @scheme.support_unencrypted_data? && !stored.b.match?(Rails::MESSAGE) &&
            @ciphertexts.none? { _1.claims?(stored) }
        end

        def open(stored) = stored.dup

        def search(plain) = [plain, *(plain.downcase if @scheme.downcase?)].select { claims?(_1) }
      end
    end
    private_constant :Formats
  end
end
