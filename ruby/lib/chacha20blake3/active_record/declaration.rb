# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # The options of one call of `encrypts`, and the {Type} that they ask for.
    class Declaration
      SCHEME = %i[deterministic downcase ignore_case support_unencrypted_data].freeze
      OPTIONS = [*SCHEME, :encryptor, :previous, :compress].freeze

      # A call that names a key, a cipher or an encryptor of Rails' own is left to Rails.
      def self.ours?(options)
        others = options.compact.keys - OPTIONS
        return others.empty? unless options[:encryptor]
        return false unless options[:encryptor].is_a?(Encryptor)

        others.empty? or
          raise Errors::Configuration, "#{others.join(' and ')} cannot be used with an #{Encryptor}"
      end

      def initialize(options)
        @options = options
        return if previous.all? { _1 == :rails || _1.is_a?(Hash) }

        raise Errors::Configuration, "previous: takes :rails, a Hash of options, or a list of those"
      end

      # The declaration of the column in which `ignore_case:` keeps the text as it was typed.
      def original
        random = ->(options) { options.except(:deterministic, :downcase, :ignore_case) }
        # Rails encrypted the `original_` column with its default key, whatever key the main column had.
        # So `:rails` is added after each of Rails' schemes.
        earlier = previous.flat_map { _1 == :rails ? [_1] : [random.call(_1), *(:rails if rails?(_1))] }
        Declaration.new(random.call(@options).merge(previous: earlier))
      end

      def type(model, name, cast_type)
        scheme = Encryption::Scheme.new(**@options.slice(*SCHEME))
        formats = [Formats::Tokens.new(@options[:encryptor], scheme),
                   *previous_options(scheme).map { format_for(_1, cast_type) }]
        Type.new(column: Column.new(model, name, scheme, formats), scheme:, cast_type:)
      end

      def inspect = "#<#{self.class}>"

      private

      def previous = Array.wrap(@options[:previous])

      def rails?(options) = !options.key?(:lockbox) && !options[:encryptor].is_a?(Encryptor)

      # Rails adds a global previous scheme by itself, for keys derived with SHA-1. So a global scheme
      # is used only if it names an encryptor, or if the attribute has `previous: :rails`.
      def previous_options(scheme)
        global = Encryption.config.previous_schemes.select { scheme.compatible_with?(_1) }
        global.select! { _1.to_h.key?(:encryptor) } unless previous.include?(:rails)
        previous.map { _1 == :rails ? scheme.to_h : _1 } + global.map { scheme.merge(_1).to_h }
      end

      def format_for(options, cast_type)
        return Formats::Lockbox.new(options[:lockbox], cast_type.type) if options.key?(:lockbox)
        return rails_format(options, cast_type) if rails?(options)

        Formats::Tokens.new(options[:encryptor], Encryption::Scheme.new(**options))
      end

      # The scheme names Rails' encryptor, because otherwise it would use the one in the current
      # context, which may be ours.
      def rails_format(options, cast_type)
        options = { encryptor: Encryption::Encryptor.new, **options } unless options[:compressor]
        Formats::Rails.new(Encryption::Scheme.new(**options), cast_type.binary?)
      end
    end
    private_constant :Declaration
  end
end
