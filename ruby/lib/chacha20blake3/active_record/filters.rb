# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # Checks each node of a query as it becomes SQL. Equality with an encrypted column turns into `IN`
    # with all that the column may hold for the value, and any other use of its tokens is refused.
    # Until then a relation holds ordinary conditions, so `merge`, `rewhere` and the like need no help.
    module Filters
      Nodes = ::Arel::Nodes

      SEARCHES = %i[Equality NotEqual In NotIn HomogeneousIn].freeze
      REFUSALS = %i[
        Between GreaterThan GreaterThanOrEqual LessThan LessThanOrEqual IsDistinctFrom IsNotDistinctFrom
        Matches DoesNotMatch Regexp NotRegexp Contains Overlaps Case Ascending Descending
        InfixOperation Addition Subtraction Multiplication Division Concat NamedFunction Min Max Sum Avg
        Union Intersect Except
      ].freeze
      STATEMENTS = %i[SelectStatement UpdateStatement DeleteStatement].freeze
      RULES = { search: SEARCHES, refuse: REFUSALS, count: %i[Count], statement: STATEMENTS }
              .flat_map { |rule, names| names.map { [Nodes.const_get(_1), rule] } }.to_h.freeze
      VALUES = [Nodes::Casted, Nodes::Quoted, Nodes::BindParam, ::ActiveModel::Attribute].freeze

      # The names of all encrypted attributes. Most columns have none of them, and need no closer look.
      NAMES = Concurrent::Map.new

      class << self
        # @return the node to turn into SQL in place of `node`
        def search(node)
          attribute, right = sides(node)
          type = type_of(attribute)
          return refuse(node) unless type && !Type.bypassed?

          plains = values(right, type).filter_map { plaintext(attribute, _1) }
          return without_value(node, attribute) if plains.empty?

          among(node, attribute, stored(type, plains))
        end

        def refuse(node)
          type = encrypted_in(operands(node))
          type.nil? || Type.bypassed? || null_test?(node) ? node : refuse!(type)
        end

        def count(node) = node.distinct ? refuse(node) : node

        def statement(node) = Statement.check(node)

        def refuse!(type)
          allowed = type.deterministic? ? "equality with given values, and for NULL" : "NULL"
          raise FilterError, "#{type.column} is encrypted, so the database cannot order it or compute with " \
                             "it, and can test it only for #{allowed}"
        end

        def type_of(node)
          return unless node.is_a?(::Arel::Attribute) && NAMES.key?(node.name.to_s)

          Type.within(node.type_caster) if node.relation.try(:able_to_type_cast?)
        end

        # A value that reaches the database as it is.
        def bind(name, value)
          ::ActiveModel::Attribute.with_cast_value(name, value, ::ActiveModel::Type.default_value)
        end

        # Returns the encrypted type that `node` gives, looking inside lists, brackets and subqueries.
        # Any other kind of node is checked when the visitor reaches it.
        def encrypted_in(node)
          case node
          when Array then node.filter_map { encrypted_in(_1) }.first
          when Nodes::Grouping, Nodes::UnqualifiedColumn then encrypted_in(node.expr)
          when ::Arel::SelectManager then encrypted_in(node.ast)
          when Nodes::SelectStatement then encrypted_in(node.cores.flat_map(&:projections))
          else type_of(node)
          end
        end

        private

        # A uniqueness validation with `case_sensitive: false` lowers both sides, as `downcase:` does.
        def sides(node)
          return [node.attribute, node] if node.is_a?(Nodes::HomogeneousIn)
          return [node.left, node.right] unless lowered(node.right) && type_of(lowered(node.left))&.downcase?

          [lowered(node.left), lowered(node.right)]
        end

        def lowered(node)
          node.expressions.first if node.is_a?(Nodes::NamedFunction) && node.name == "LOWER"
        end

        def values(node, type)
          case node
          when nil then []
          when Array then node.flat_map { values(_1, type) }
          when Nodes::HomogeneousIn then node.values
          when Nodes::Bin then values(node.expr, type)
          when *VALUES then [given(node, type)]
          else refuse!(type)
          end
        end

        def given(node, type)
          value = node.value_before_type_cast
          value.is_a?(::ActiveRecord::StatementCache::Substitute) ? refuse!(type) : value
        end

        # Converts `value` with the attribute's outermost type, so that `normalizes` and `serialize`
        # apply.
        def plaintext(attribute, value)
          Encryption.without_encryption { attribute.type_cast_for_database(value) }&.to_s unless value.nil?
        end

        def stored(type, plains)
          refuse!(type) unless type.deterministic?
          plains.flat_map { type.column.search(type.plaintext(_1)) }
        end

        def without_value(node, attribute)
          node.is_a?(Nodes::Equality) || node.is_a?(Nodes::NotEqual) ? node.class.new(attribute, nil) : node
        end

        def among(node, attribute, stored)
          binds = stored.map { bind(attribute.name, _1) }
          (node.equality? ? Nodes::In : Nodes::NotIn).new(attribute, binds)
        end

        def null_test?(node)
          (node.is_a?(Nodes::IsDistinctFrom) || node.is_a?(Nodes::IsNotDistinctFrom)) && node.right.nil?
        end

        def operands(node)
          case node
          when Nodes::HomogeneousIn then [node.attribute]
          when Nodes::Binary then [node.left, node.right]
          when Nodes::Function then [node.expressions]
          when Nodes::Case then [node.case]
          else [node.expr]
          end
        end
      end
    end
    private_constant :Filters
  end
end
