# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # Class methods of every model. Rails' `encrypts` still does the bookkeeping; this replaces its type.
    module Model
      def encrypts(*names, **options)
        # For `ignore_case:`, Rails calls `encrypts` again without the options.
        return super if @within_encrypts

        begin
          @within_encrypts = true
          return super unless Declaration.ours?(options)

          super(*names, **options.slice(*Declaration::SCHEME))
        ensure
          @within_encrypts = false
        end
        names.each { Model.declare(self, _1.to_s, options) }
      end

      # A type given after `encrypts` would replace the encryption, and plaintext would be stored.
      def attribute(name, type = nil, **)
        if type && chacha20blake3_attributes.include?(name.to_s)
          raise Errors::Configuration, "give #{self}##{name} its type before `encrypts`"
        end

        super
      end

      # The statement that Rails caches has room for one value, and a search needs one for each key.
      def find_by(*args)
        encrypted = chacha20blake3_attributes
        return super if encrypted.empty? || !args.first.is_a?(Hash)

        plain = args.first.each_key.all? { columns_hash.key?(_1.to_s) && !encrypted.include?(_1.to_s) }
        plain ? super : all.find_by(*args)
      end

      class << self
        def declare(model, name, options)
          declaration = Declaration.new(options)
          replace_type(model, name, declaration)
          return unless options[:ignore_case]

          replace_type(model, "original_#{name}", declaration.original)
          model.include(original_reader(name))
        end

        private

        # With `ignore_case:`, only the attribute's writer sets the `original_` column. That column is
        # empty in an older row, and out of date after `update_all` or `update_column`. So this reader
        # uses it only if it matches the main column.
        def original_reader(name)
          Module.new do
            define_method(name) do
              original = super()
              original&.downcase == self[name]&.downcase ? original : self[name]
            end
          end
        end

        def replace_type(model, name, declaration)
          name = model.attribute_aliases.fetch(name, name)
          if model.chacha20blake3_attributes.include?(name)
            raise Errors::Configuration, "#{model}##{name} is already encrypted"
          end

          model.chacha20blake3_attributes += [name]
          Filters::NAMES[name] = true
          model.decorate_attributes([name]) { |_, type| declaration.type(model, name, type.cast_type) }
          filter(model, name)
        end

        # Keeps the attribute out of logs. Rails does this too, but not when Active Record is used on
        # its own.
        def filter(model, name)
          config = Encryption.config
          parameter = [(model.model_name.element if model.name), name].compact.join(".")
          return if config.excluded_from_filter_parameters.map(&:to_s).include?(parameter)

          model.filter_attributes |= [name.to_sym] if config.add_to_filter_parameters
        end
      end
    end
    private_constant :Model
  end
end
