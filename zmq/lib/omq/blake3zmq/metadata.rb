# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # ZMTP properties: each is a length byte, a name, a 32-bit length and a value.
    module Metadata
      IGNORE_CASE = ->(properties, name) { properties.find { |key, _| key.casecmp(name)&.zero? }&.last }

      module_function

      def encode(properties)
        bytes = "".b
        properties.each do |name, value|
          length = name.bytesize
          raise Error, "a property's name must be 1 to 255 bytes, got #{length}" if length < 1 || length > 255

          [length, name, value.bytesize, value].pack("Ca*Na*", buffer: bytes)
        end
        bytes
      end

      # @return [Hash{String => String}] with the names as sent; `[]` ignores their case
      def decode(bytes)
        properties = {}
        properties.default_proc = IGNORE_CASE
        seen = {}
        each_property(bytes.b) do |name, value|
          raise Error, "malformed metadata: a name is repeated" if seen.key?(folded = name.downcase.freeze)

          seen[folded] = properties[name.freeze] = value
        end
        raise Error, "malformed metadata: there is no Socket-Type" unless seen.key?("socket-type")

        properties
      end

      def each_property(bytes)
        at = 0
        limit = bytes.bytesize
        while (length = bytes.getbyte(at))
          raise Error, "malformed metadata: a name is empty" if length.zero?

          value_at = at + length + 5
          name = bytes.byteslice(at + 1, length)
          size = value_at <= limit ? bytes.unpack1("N", offset: value_at - 4) : 0
          raise Error, "malformed metadata: a property is cut short" if (at = value_at + size) > limit

          yield name, bytes.byteslice(value_at, size)
        end
      end
    end
  end
end
