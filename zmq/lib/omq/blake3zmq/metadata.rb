# frozen_string_literal: true

require "stringio"

module OMQ
  module Blake3ZMQ
    # ZMTP properties: each is a length byte, a name, a 32-bit length and a value.
    module Metadata
      IGNORE_CASE = ->(properties, name) { properties.find { |key, _| key.casecmp(name)&.zero? }&.last }

      module_function

      def encode(properties)
        properties.each_with_object("".b) do |(name, value), bytes|
          unless name.bytesize.between?(1, 255)
            raise Error, "a property's name must be 1 to 255 bytes, got #{name.bytesize}"
          end

          [name.bytesize, name, value.bytesize, value].pack("Ca*Na*", buffer: bytes)
        end
      end

      # @return [Hash{String => String}] with the names as sent; `[]` ignores their case
      def decode(bytes)
        pairs = split(bytes)
        raise Error, "malformed metadata: a name is repeated" if pairs.uniq! { |name, _| name.downcase }

        properties = pairs.to_h
        properties.default_proc = IGNORE_CASE
        raise Error, "malformed metadata: there is no Socket-Type" unless properties["Socket-Type"]

        properties
      end

      def split(bytes)
        input = StringIO.new(bytes)
        pairs = []
        until input.eof?
          name = take(input, input.readbyte)
          raise Error, "malformed metadata: a name is empty" if name.empty?

          pairs << [name, take(input, take(input, 4).unpack1("N"))]
        end
        pairs
      end

      def take(input, size)
        raise Error, "malformed metadata: a property is cut short" if size > input.size - input.pos

        input.read(size)
      end
    end
  end
end
