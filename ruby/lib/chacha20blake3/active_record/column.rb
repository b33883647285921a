# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # One encrypted column: turns plaintext into what the database holds, and back.
    class Column
      attr_reader :model, :name

      # @param formats [Array] from {Formats}: the one to write, and then the previous ones
      def initialize(model, name, scheme, formats)
        @model = model
        @name = name
        definition = model.columns_hash[name]
        @blob = blob_type if definition&.type == :binary
        @current = formats.first
        @tokens, @others = formats.partition { _1.is_a?(Formats::Tokens) }
        @plaintext = Formats::Plaintext.new(scheme, unwrap(definition&.default), formats)
      end

      def seal(plain) = wrap(@current.seal(plain))

      # A value that starts like a token is tried only as a token, so a damaged one is never taken for
      # plaintext.
      def open(value, context = Encryption.encryptor)
        stored = unwrap(value)
        if @current.claims?(stored)
          return @tokens.size == 1 ? @current.open(stored, context) : first_to_open(@tokens, stored)
        end
        return @plaintext.open(stored) if @plaintext.claims?(stored)

        first_to_open(@others, stored)
      rescue Errors::Decryption => e
        raise Errors::Decryption, "#{self} does not open: #{e.message}"
      end

      # Everything that the database may hold for `plain`.
      def search(plain)
        unless (@tokens + @others).all?(&:deterministic?)
          raise FilterError, "#{self} cannot be searched while it may hold values that are not " \
                             "deterministic: reseal the table, then remove previous:"
        end

        [*@tokens, *@others, @plaintext].flat_map { _1.search(plain) }.uniq.map { wrap(_1) }
      end

      def encrypted?(value) = !value.nil? && (@tokens + @others).any? { _1.claims?(unwrap(value)) }

      def current?(value, plain) = @current.current?(unwrap(value), plain)

      # A String, as the database's adapter must be given it.
      def wrap(stored) = @blob ? @blob.serialize(stored) : stored

      def unwrap(value) = (@blob ? @blob.deserialize(value) : value)&.to_s

      def to_s = "#{model}##{name}"

      # The default `inspect` would show any of Rails' own keys that a previous scheme holds.
      def inspect = "#<#{self.class} #{self}>"

      private

      def blob_type
        ::ActiveRecord::Type.lookup(:binary, adapter: ::ActiveRecord::Type.adapter_name_from(model))
      end

      def first_to_open(formats, stored)
        error = nil
        formats.each do |format|
          return format.open(stored)
        rescue Errors::Decryption => e
          error ||= e
        end
        raise error if error

        raise Errors::Decryption,
              "it is not a token; to migrate it, see previous: and support_unencrypted_data:"
      end
    end
    private_constant :Column
  end
end
