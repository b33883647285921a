# frozen_string_literal: true

module ChaCha20Blake3
  # Every change to Active Record's own classes is made in this file.
  module ActiveRecord
    Encryption = ::ActiveRecord::Encryption
    Errors = Encryption::Errors
    private_constant :Encryption, :Errors

    require_relative "formats"
    require_relative "column"
    require_relative "type"
    require_relative "declaration"
    require_relative "model"
    require_relative "filters"
    require_relative "sql_text"
    require_relative "tables"
    require_relative "groups"
    require_relative "statement"
    require_relative "rows"
    require_relative "reseal"

    # Every node of every query passes here, on any database.
    module Visitor
      private

      def visit(node, collector = nil)
        rule = Filters::RULES[node.class]
        super(rule ? Filters.public_send(rule, node) : node, collector)
      end
    end

    # An association caches its SQL with room for one value. A search by an encrypted column needs one
    # value for each key, so it must skip that cache.
    module Association
      private

      def skip_statement_cache?(scope)
        return true if super

        link = reflection.chain.last
        model = link.equal?(reflection) ? klass : link.klass
        model.chacha20blake3_attributes.intersect?(Array(link.join_primary_key(model)).map(&:to_s))
      end
    end

    # `in_order_of` encrypts its values itself, and would then search for tokens of those tokens.
    module Relation
      def in_order_of(column, *, **)
        type = Filters.type_of(column.is_a?(::Arel::Attribute) ? column : order_column(column.to_s))
        type ? Filters.refuse!(type) : super
      end
    end

    # `insert_all` and `upsert_all` leave it to a unique index to find an equal row, and an index sees
    # only equal tokens. So the rows that they could meet are first brought under the current key.
    module InsertAll
      def execute
        return super if inserts.empty? || model.chacha20blake3_attributes.empty? || Type.bypassed?

        names = model.chacha20blake3_attributes & keys.to_a
        refuse_sql(names)
        names.each { reseal_equal_rows(_1) }
        super
      end

      private

      def refuse_sql(names)
        table = model.arel_table
        statement = Statement.new(::Arel::Nodes::JoinSource.new(table, [table.alias("excluded")]))
        statement.check_names(update_sql)
        names.each { |name| values_of(name).each { statement.check_assignment(Type.of(model, name), _1) } }
      end

      def reseal_equal_rows(name)
        # An index on a column that is not deterministic can never find an equal row. If the caller
        # names one in `unique_by`, the search below raises an error.
        indexes = Type.of(model, name).deterministic? ? unique_indexes : [unique_by].compact
        return unless indexes.any? { Array(_1.columns).include?(name) }

        Reseal.new(model.unscoped.where(name => values_of(name))).call
      end

      def values_of(name) = map_key_with_value { |key, value| value if key == name }.flatten(1).compact
    end
    private_constant :Visitor, :Association, :Relation, :InsertAll

    ::ActiveRecord::Base.class_attribute :chacha20blake3_attributes, instance_accessor: false, default: []
    ::ActiveRecord::Base.singleton_class.prepend(Model)
    ::Arel::Visitors::ToSql.prepend(Visitor)
    ::ActiveRecord::Associations::Association.prepend(Association)
    ::ActiveRecord::Relation.prepend(Relation)
    ::ActiveRecord::InsertAll.prepend(InsertAll)
  end
end
