# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # A model's table as the database holds it, without types, callbacks, timestamps or lock versions.
    # A row is a Hash by column name.
    class Rows
      def initialize(model)
        @model = model
        @table = ::Arel::Table.new(model.table_name)
        @key = Array(model.primary_key)
      end

      # The row's primary key, as the model would give it.
      def id(row)
        values = @key.map { @model.type_for_attribute(_1).deserialize(row[_1]) }
        values.one? ? values.first : values
      end

      def read(relation, names)
        relation = relation.reselect(*(@key | names).map { @model.arel_table[_1] })
        @model.with_connection { _1.select_all(relation.arel, "#{@model} Reseal") }.to_a
      end

      def reread(row, names) = read(find(row), names).first

      # Writes `changes` only if the row still has the `expected` values, and says whether it did.
      def swap(row, expected, changes)
        update = ::Arel::UpdateManager.new(@table)
        update.set(changes.map { |name, value| [@table[name], Filters.bind(name, value)] })
        update.where(matching(key_of(row).merge(expected)))
        # A savepoint keeps a collision from spoiling a transaction that the caller has open.
        @model.transaction(requires_new: true) do
          raw { @model.with_connection { _1.update(update, "#{@model} Reseal") } }.positive?
        end
      end

      # The ids of the other rows that `changes` would equal under a unique index.
      def rivals(row, changes)
        raw { unique_indexes(changes.keys).flat_map { rivals_in(_1, row, changes) } }.uniq - [id(row)]
      end

      private

      def raw(&) = Encryption.without_encryption(&)

      def find(row) = @model.unscoped.where(matching(key_of(row)))

      def rivals_in(index, row, changes)
        values = reread(row, index)&.merge(changes) or return []
        read(@model.base_class.unscoped.where(matching(values.slice(*index))), []).map { id(_1) }
      end

      def key_of(row)
        @key.index_with do |name|
          type = @model.type_for_attribute(name)
          type.serialize(type.deserialize(row[name]))
        end
      end

      def matching(values)
        values.map do |name, value|
          @table[name].eq(value.nil? ? nil : Filters.bind(name, value))
        end.reduce(:and)
      end

      def unique_indexes(names)
        indexes = @model.with_connection { _1.indexes(@model.table_name) }.select(&:unique).map(&:columns)
        indexes.grep(Array).select { _1.intersect?(names) }
      end
    end
    private_constant :Rows
  end
end
