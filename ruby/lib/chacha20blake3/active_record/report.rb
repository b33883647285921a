# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # What {ActiveRecord.reseal} has done so far. It names rows by their primary keys.
    #
    # @!attribute [r] total
    #   @return [Integer] how many rows there were at the start
    # @!attribute [r] checked
    #   @return [Integer] how many rows have been read
    # @!attribute [r] resealed
    #   @return [Integer] how many of those have been rewritten
    # @!attribute [r] collisions
    #   @return [Hash{Object => Array}] each row that a unique index refused, and the rows that it equals
    # @!attribute [r] failures
    #   @return [Hash{Object => String}] each other row that was left, and why
    Report = Struct.new(:model, :total, :checked, :resealed, :collisions, :failures) do
      # @return [Array<String>] a line for each row that was left
      def problems
        collisions.map { |id, others| "row #{id} collides under a unique index with #{others.inspect}" } +
          failures.map { |id, reason| "row #{id}: #{reason}" }
      end

      # @return [String] one line of progress
      def to_s
        "#{model}: #{checked} of #{total} rows checked, #{resealed} resealed, " \
          "#{collisions.size + failures.size} left"
      end
    end
  end
end
