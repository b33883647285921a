# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # The checks that need a whole statement, where {Filters} sees one node: what it sorts, groups and
    # assigns, and which columns it names in strings of SQL or through a table that has no model.
    class Statement
      Nodes = ::Arel::Nodes

      # Values that the column's type seals.
      SEALED = [Nodes::Casted, Nodes::BindParam, ::ActiveModel::Attribute].freeze

      # @return the node, if it passes
      def self.check(node)
        return node if Filters::NAMES.empty? || Type.bypassed?

        case node
        when Nodes::SelectStatement
          node.cores.each { new(_1.source, node.with).check_select(_1, node.orders) }
        else new(node.relation).check_change(node)
        end
        node
      end

      def initialize(source, with = nil)
        @source = source
        @with = with
      end

      def check_select(core, orders)
        check_clauses([@source, core.wheres, core.havings], orders)
        check_names([core.projections, core.groups], list: true)
        Groups.check(core) { tables }
      end

      def check_change(node)
        values = node.is_a?(Nodes::UpdateStatement) ? node.values : []
        check_clauses([@source, node.wheres, values], node.orders)
        values.grep(Nodes::Assignment).each { check_assignment(Filters.encrypted_in(_1.left), _1.right) }
      end

      def check_assignment(target, value)
        source = Filters.encrypted_in(value)
        raise FilterError, "#{source.column} is encrypted, so SQL cannot copy it" if source
        return if target.nil? || !::Arel.arel_node?(value) || SEALED.any? { value.is_a?(_1) }

        raise FilterError, "#{target.column} is encrypted, so the database cannot compute its value: " \
                           "assign a plain value"
      end

      # @param list [Boolean] whether a column that stands alone here is only passed on
      def check_names(node, list: false)
        case node
        when String then check_text(node, list)
        when Nodes::BoundSqlLiteral then check_text(node.sql_with_placeholders, list)
        when ::Arel::Attribute then check_untyped(node) unless list
        when Array then node.each { check_names(_1, list:) }
        when Nodes::Node then check_operands(node, list)
        end
      end

      private

      def check_clauses(clauses, orders)
        check_names([clauses, orders])
        Filters.encrypted_in(orders)&.then { Filters.refuse!(_1) }
      end

      def check_operands(node, list)
        case node
        when Nodes::Group then check_names(node.expr, list:)
        when Nodes::TableAlias then nil
        when Nodes::As then check_names(node.left, list:)
        when Nodes::Count then check_names(node.expressions, list: !node.distinct)
        when Nodes::Equality, Nodes::NotEqual then check_names(operands(node)) unless node.right.nil?
        else check_names(operands(node))
        end
      end

      # The nodes inside `node`. A subquery is skipped, since it is checked when the visitor reaches it.
      def operands(node)
        case node
        when Nodes::HomogeneousIn then [node.attribute]
        when Nodes::Binary then [node.left, node.right]
        when Nodes::Unary then [node.expr]
        when Nodes::Function then [node.expressions]
        when Nodes::And, Nodes::Or then node.children
        when Nodes::Fragments then node.values
        end
      end

      def check_text(sql, list)
        text = SqlText.mentioning(Filters::NAMES.keys, sql) or return
        text.used(list:).each do |table, name|
          type = Filters::NAMES.key?(name) && tables.within(text).type_of(table, name) or next

          raise FilterError, "#{type.column} is encrypted, so a string of SQL can only select it or test " \
                             "it for NULL. Use a Hash, as in where(#{name}: value)"
        end
      end

      def check_untyped(attribute)
        return if !Filters::NAMES.key?(attribute.name.to_s) || Tables.model_of(attribute.relation)

        type = tables.type_of(*Tables.column(attribute)) or return
        raise FilterError, "#{type.column} is encrypted, so a query must reach it through its model: " \
                           "join an association, or use merge"
      end

      def tables = @tables ||= Tables.of(@source, @with)
    end
    private_constant :Statement
  end
end
