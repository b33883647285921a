# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # The tables and columns that a fragment of SQL names, such as `"email = ?"`. This looks at words
    # and does not parse, so it serves only to refuse a query. A column is a pair of the name of its
    # table, which may be nil, and its own name.
    class SqlText
      STRING_OR_COMMENT = %r{'[^']*'|--[^\n]*|/\*.*?\*/}m
      KEYWORD = /(?:ON|USING|WHERE|JOIN|INNER|LEFT|RIGHT|FULL|CROSS|GROUP|ORDER|LIMIT|UNION)\b/i
      TABLE = /\b(?:FROM|JOIN)\s+([\w.]+)(?:\s+(?:AS\s+)?(?!#{KEYWORD})(\w+))?/i
      # A word after a colon is a named parameter or a cast, and a word before a bracket is a function.
      # Neither is a column.
      COLUMN = /(?<![\w:.])(?:\w+\.)??(?:(\w+)\.)?(\w++|\*)(?![.(])/
      LONE_COLUMN = /\A\s*(?:DISTINCT\s+)?#{COLUMN}(?:\s+AS\s+\w+)?\s*\z/i
      HARMLESS = Regexp.union(
        /(?<![\w.])[\w.]+\s+IS\s+(?:NOT\s+)?NULL\b/i, /\bCOUNT\(\s*[\w.]+\s*\)/i, /\bAS\s+\w+/i,
        /\b\w+\s*=\s*NULL\b/i, /\b(\w+)\s*=\s*excluded\.\1\s*(?=,|\z)/i
      )

      # The {#tables} of a string that was given to `from` or to `joins`.
      def self.tables_in_source(sql) = new(sql.match?(/\bJOIN\b/i) ? sql : "FROM #{sql}").tables

      # Most strings have none of the `names`, and are not worth reading.
      def self.mentioning(names, sql) = (new(sql) if names.any? { _1.ascii_only? && sql.include?(_1) })

      def initialize(sql)
        @sql = sql.b.gsub(STRING_OR_COMMENT, " ? ").delete('"`')
      end

      # Each name that the text itself brings in, with the table behind it.
      def tables = @sql.scan(TABLE).map { |table, name| [name || table.split(".").last, table] }

      def subquery? = @sql.match?(/\bSELECT\b/i)

      def distinct? = @sql.match?(/\A\s*DISTINCT\b/i)

      # The columns that stand alone between commas.
      def listed = @sql.split(",").filter_map { _1.match(LONE_COLUMN)&.captures }

      # The columns that the text computes with. With `list`, a column that stands alone between commas
      # is only being selected, and is left out.
      def used(list: false)
        sql = list ? @sql.split(",").grep_v(LONE_COLUMN).join(",") : @sql
        sql.gsub(TABLE, " ").gsub(HARMLESS, " ").scan(COLUMN)
      end
    end
    private_constant :SqlText
  end
end
