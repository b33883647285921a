# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # The tables of one statement, by the names that it gives them.
    class Tables
      Nodes = ::Arel::Nodes

      class << self
        # @param with [::Arel::Nodes::With, nil] the statement's common table expressions
        def of(source, with)
          common = Array(with&.children).map(&:to_cte).to_h { [_1.name.to_s, _1.relation] }
          named = named_in(source).flat_map do |name, table|
            common.key?(table) ? renamed(name, common[table]) : [[name, table]]
          end
          new(named)
        end

        # An attribute, as {SqlText} would give it.
        def column(attribute) = [name_of(attribute.relation), attribute.name.to_s]

        def model_of(table)
          table.is_a?(Nodes::TableAlias) ? model_of(table.relation) : table.instance_variable_get(:@klass)
        end

        private

        def name_of(table) = (table.table_alias || table.name).to_s.delete('"`').split(".").last

        def renamed(name, node) = [name].product(named_in(node).map(&:last))

        # Pairs of a name and what stands behind it: a model, or else the name of a table.
        def named_in(node)
          case node
          when ::Arel::Table then [[name_of(node), model_of(node) || node.name]]
          when Nodes::TableAlias then renamed(name_of(node), node.relation)
          when String then SqlText.tables_in_source(node)
          else sources_in(node).flat_map { named_in(_1) }
          end
        end

        def sources_in(node)
          case node
          when Nodes::JoinSource then [node.left, *node.right]
          when Nodes::Join then [node.left]
          when Nodes::Grouping then [node.expr]
          when ::Arel::SelectManager then [node.ast]
          when Nodes::SelectStatement then node.cores.map(&:source)
          else []
          end
        end
      end

      # @param nearest [Array] those of `named` in which a column without a table is looked for
      def initialize(named, nearest = named)
        @named = named
        @nearest = nearest
      end

      # The tables that a string of SQL in this statement can see.
      def within(text)
        own = text.tables
        Tables.new(own + @named, text.subquery? && own.any? ? own : own + @named)
      end

      # The column's {Type}, if it is encrypted. A table that is not named here may be an outer query's.
      def type_of(table, name)
        return unless Filters::NAMES.key?(name)

        models = sources(table).flat_map { _1.is_a?(Class) ? _1 : models_of(_1, name) }
        models.find { _1.chacha20blake3_attributes.include?(name) }&.then { Type.of(_1, name) }
      end

      private

      def sources(table)
        return @nearest.map(&:last) unless table

        @named.filter_map { |name, source| source if name == table }.presence || [table]
      end

      def models_of(table, name)
        ::ActiveRecord::Base.descendants.select do |model|
          model.chacha20blake3_attributes.include?(name) && model.table_name == table
        end
      end
    end
    private_constant :Tables
  end
end
