# frozen_string_literal: true

require_relative "chacha20blake3/digest"
require_relative "blake2b/key"

# The interface of the `blake2b` gem. New code can use {ChaCha20Blake3::Digest::BLAKE2b}.
class Blake2b
  Function = ChaCha20Blake3::Digest::BLAKE2b
  private_constant :Function

  class << self
    # @param input [String]
    # @param key [Key]
    # @param out_len [Integer] 1 to 64 bytes
    # @return [String] lower-case hex
    def hex(input, key = Key.none, out_len = 32)
      check(input, key, out_len)
      Function.hexdigest(input, key: key.raw, length: out_len)
    end

    # Like {hex}.
    #
    # @return [Array<Integer>]
    def bytes(input, key = Key.none, out_len = 32)
      check(input, key, out_len)
      Function.digest(input, key: key.raw, length: out_len).bytes
    end

    private

    def check(input, key, out_len)
      raise ArgumentError, "input must be a String, got #{input.class}" unless input.is_a?(String)
      raise ArgumentError, "key must be a Blake2b::Key, got #{key.class}" unless key.is_a?(Key)
      raise ArgumentError, "out_len must be an Integer, got #{out_len.class}" unless out_len.is_a?(Integer)
    end
  end

  # A length and a key, for any number of inputs.
  #
  # @param out_len [Integer] 1 to 64 bytes
  # @param key [Key]
  def initialize(out_len, key)
    # Refuses a bad length or key now, and not at the first digest.
    Blake2b.hex("", key, out_len)
    @out_len = out_len
    @key = key
  end

  # @param input [String]
  # @param representation [:to_hex, :to_bytes]
  # @return [String, Array<Integer>] as from {hex} or {bytes}
  def digest(input, representation)
    case representation
    when :to_hex then Blake2b.hex(input, @key, @out_len)
    when :to_bytes then Blake2b.bytes(input, @key, @out_len)
    else raise ArgumentError, "representation must be :to_hex or :to_bytes"
    end
  end
end
