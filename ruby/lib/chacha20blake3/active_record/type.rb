# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # The type of an encrypted attribute: turns its values into plaintext for a {Column}, and back.
    # It is a public constant only so that YAML can load a record.
    #
    # @api private
    class Type < Encryption::EncryptedAttributeType
      READ_ONLY = Encryption::ReadOnlyNullEncryptor
      CONCEALING = [Encryption::NullEncryptor, Encryption::EncryptingOnlyEncryptor, READ_ONLY].freeze

      attr_reader :column

      delegate :force_equality?, :assert_valid_value, to: :cast_type

      # Finds our type inside `type`, or returns nil. `serialize`, `normalizes` and `enum` each wrap the
      # type that the attribute had before.
      def self.within(type)
        case type
        when self then type
        when Delegator then within(type.__getobj__)
        when ::ActiveRecord::Enum::EnumType then within(type.subtype)
        end
      end

      def self.of(model, name) = within(model.type_for_attribute(name))

      # Whether this is inside Rails' `without_encryption`.
      def self.bypassed? = Encryption.context.encryptor.is_a?(Encryption::NullEncryptor)

      def initialize(column:, scheme:, cast_type:)
        super(scheme:, cast_type:)
        @column = column
        @binary = cast_type.binary?
        @text = [::ActiveModel::Type::String, ::ActiveRecord::Type::Text].include?(cast_type.class)
      end

      def serialize(value)
        plain = plaintext(cast_type.serialize(value)) or return
        return column.wrap(plain) if Type.bypassed?
        raise Errors::Encryption, "#{column} is read-only here" if Encryption.encryptor.is_a?(READ_ONLY)

        column.seal(plain)
      end

      def deserialize(value)
        return cast_type.deserialize(nil) if value.nil?

        # Loading rows spends its time here, so the context is looked up once, and text is not copied.
        context = Encryption.context.encryptor
        return typed(column.unwrap(value)) if concealing?(context)

        plain = column.open(value, context)
        @text && plain.encoding == Encoding::UTF_8 ? plain : typed(plain)
      end

      # The bytes to seal: those of a binary value, or else UTF-8, so that equal text gives equal tokens.
      def plaintext(value)
        return if value.nil?
        return value.to_s.b if @binary

        utf8(value.acts_like?(:time) ? value.iso8601(9) : value.to_s)
      end

      def encrypted?(value) = column.encrypted?(value)

      # This is empty so that Rails' `extend_queries` adds nothing. {Filters} searches the previous
      # schemes.
      def previous_types = []

      def inspect = "#<#{self.class} #{column}>"

      # A dumped record includes its types. This one is dumped by name, and so without keys.
      def marshal_dump = [column.model.name, column.name]

      def marshal_load((model, name))
        type = Type.of(model.constantize, name)
        initialize(column: type.column, scheme: type.scheme, cast_type: type.cast_type)
      end

      def encode_with(coder) = coder["attribute"] = marshal_dump

      def init_with(coder) = marshal_load(coder["attribute"])

      private

      # Inside `without_encryption` and `protecting_encrypted_data`, Rails shows what is stored.
      def concealing?(encryptor)
        return false if encryptor.instance_of?(Encryption::Encryptor)

        CONCEALING.any? { encryptor.is_a?(_1) }
      end

      def typed(plain)
        cast_type.deserialize(@binary ? ::ActiveModel::Type::Binary::Data.new(plain) : labelled(plain))
      end

      def labelled(text)
        unknown = text.encoding == Encoding::BINARY || text.encoding == Encoding::US_ASCII
        unknown ? text.dup.force_encoding(Encoding::UTF_8) : text
      end

      def utf8(text)
        text = labelled(text).encode(Encoding::UTF_8)
        text.valid_encoding? ? text : raise(EncodingError)
      rescue EncodingError
        # Ruby's own message would quote a part of the secret.
        raise Errors::Encoding, "#{column} was given invalid text; use a binary attribute for bytes",
              cause: nil
      end
    end
  end
end
