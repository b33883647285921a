# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # One run of {ActiveRecord.reseal}. Each row is one conditional `UPDATE`, so the run holds no lock
    # for long, and can stop anywhere.
    class Reseal
      ATTEMPTS = 5

      def initialize(relation)
        @relation = relation
        @model = relation.klass
        @names = @model.chacha20blake3_attributes & @model.column_names
        raise ArgumentError, "#{@model} has no attributes that hold tokens" if @names.empty?
        raise ::ActiveRecord::UnknownPrimaryKey, @model unless @model.primary_key

        @types = @names.index_with { Type.of(@model, _1) }
        @rows = Rows.new(@model)
      end

      def call(batch_size: 1000)
        raise ArgumentError, "batch_size must be positive" unless batch_size.positive?

        @model.uncached do
          @report = Report.new(@model, @relation.count(:all), 0, 0, {}, {})
          @relation.in_batches(of: batch_size) do |batch|
            @rows.read(batch, @names).each { check(_1) }
            yield @report if block_given?
          end
        end
        @report
      end

      private

      def check(row)
        @report.checked += 1
        id = @rows.id(row)
        ATTEMPTS.times do
          return if row.nil? || rewrite(row)

          row = @rows.reread(row, @names)
        end
        @report.failures[id] = "it kept changing"
      rescue Errors::Decryption, Errors::Encoding, ::ActiveRecord::ValueTooLong => e
        @report.failures[id] = e.message
      end

      # Returns false if someone else wrote to the row after it was read.
      def rewrite(row)
        changes = changes(row)
        return true if changes.empty?

        @rows.swap(row, stored(row, changes.keys), changes) && (@report.resealed += 1)
      rescue ::ActiveRecord::RecordNotUnique
        @report.collisions[@rows.id(row)] = @rows.rivals(row, changes)
      end

      def stored(row, names)
        names.index_with { |name| @types[name].column.then { _1.wrap(_1.unwrap(row[name])) } }
      end

      def changes(row)
        plaintexts(row).filter_map do |name, plain|
          column = @types[name].column
          [name, column.seal(plain)] unless row[name] && column.current?(row[name], plain)
        end.to_h
      end

      # With `ignore_case:`, a row from before the migration has the text as it was typed only in the
      # main column. Resealing lowers that column's case, so an empty `original_` column is filled from
      # it.
      def plaintexts(row)
        plains = @types.select { |name, _| row[name] }
                       .to_h { |name, type| [name, type.plaintext(type.column.open(row[name]))] }
        originals = plains.select { |name, _| @types[name].scheme.ignore_case? }
        originals.transform_keys { "original_#{_1}" }.merge(plains)
      end
    end
    private_constant :Reseal
  end
end
