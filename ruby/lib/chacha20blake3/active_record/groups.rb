# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # `GROUP BY` and `DISTINCT` would tell equal values apart, since their tokens can differ. That is
    # harmless only beside the primary key, which tells the rows apart anyway.
    module Groups
      Nodes = ::Arel::Nodes

      class << self
        # @yieldreturn [Tables] those of the statement, which most queries do not need
        def check(core)
          [core.groups.map(&:expr), distinct(core)].each do |nodes|
            columns = nodes.flat_map { listed(_1) }
            columns.each do |table, name|
              type = yield.type_of(table, name)
              refuse(type) if type && !key_among?(columns, table, type.column.model.primary_key)
            end
          end
        end

        private

        def distinct(core)
          return [core.set_quantifier.expr].flatten if core.set_quantifier.is_a?(Nodes::DistinctOn)

          first = core.projections.first
          core.set_quantifier || (first.is_a?(String) && SqlText.new(first).distinct?) ? core.projections : []
        end

        def listed(node)
          case node
          when ::Arel::Attribute then [Tables.column(node)]
          when Nodes::As then listed(node.left)
          when String then SqlText.new(node).listed
          else []
          end
        end

        def key_among?(columns, table, key)
          names = columns.filter_map { |other, name| name if [table, other].compact.uniq.size <= 1 }
          names.include?("*") || (Array(key || "*") - names).empty?
        end

        def refuse(type)
          raise FilterError, "#{type.column} is encrypted, so the database cannot tell which of its values " \
                             "are equal. Load the rows, or add its table's primary key"
        end
      end
    end
    private_constant :Groups
  end
end
