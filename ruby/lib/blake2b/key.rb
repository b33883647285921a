# frozen_string_literal: true

class Blake2b
  # A key for {Blake2b}, which takes at most 64 bytes.
  class Key
    class << self
      # @return [Key] the empty key, which gives the plain hash
      def none = NONE

      # @param string [String] ASCII
      # @return [Key]
      def from_string(string)
        raise ArgumentError, "key must be an ASCII String" unless string.is_a?(String) && string.ascii_only?

        new(string.bytes)
      end

      # @param string [String] hex digits; an odd one at the end is the high half of a byte
      # @return [Key]
      def from_hex(string)
        unless string.is_a?(String) && string.b.match?(/\A\h+\z/)
          raise ArgumentError,
                "key must be hex digits"
        end

        new([string].pack("H*").bytes)
      end

      # @param bytes [Array<Integer>] each 0 to 255
      # @return [Key]
      def from_bytes(bytes) = new(bytes)
    end

    # @api private
    # @return [String, nil] the bytes, unless there are none
    attr_reader :raw

    # @param bytes [Array<Integer>] each 0 to 255
    def initialize(bytes)
      unless bytes.is_a?(Array) && bytes.all?(Integer) && bytes.all?(0..255)
        raise ArgumentError, "key must be an Array of Integers from 0 to 255"
      end

      @raw = bytes.empty? ? nil : bytes.pack("C*").freeze
      freeze
    end

    # @return [Array<Integer>]
    def bytes = raw.to_s.bytes

    # @return [String] without the key
    def inspect = "#<#{self.class}>"

    # Marshal's hook.
    #
    # @raise [TypeError] always
    def marshal_dump = raise(TypeError, "a #{self.class} cannot be serialised; pass its bytes instead")

    # YAML's hook.
    #
    # @raise [TypeError] always
    def encode_with(_coder) = marshal_dump

    NONE = new([])
    private_constant :NONE
  end
end
