# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # Something that holds keys, or a callable that makes it when it is first needed.
    class Deferred
      include KeyHolder

      def initialize(source, type = Object)
        @type = type
        source.respond_to?(:call) ? @source = source : @value = checked(source)
      end

      def value = @value ||= checked(@source.call)

      def inspect = "#<#{self.class}>"

      private

      # The message names only the class, since a String here is most likely the text of a key.
      def checked(value)
        return value if value.is_a?(@type)

        raise TypeError, "expected a #{@type} or a callable that returns one, got #{value.class}"
      end
    end
    private_constant :Deferred
  end
end
