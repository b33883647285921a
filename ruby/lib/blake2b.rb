# frozen_string_literal: true

require_relative "chacha20blake3/digest"
require_relative "blake2b/key"

# The interface of the `blake2b` gem. New code can use {ChaCha20Blake3::Digest::BLAKE2b}.
#
# @!method self.hex(input, key = Key.none, out_len = 32)
#   @param input [String]
#   @param key [Key]
#   @param out_len [Integer] 1 to 64 bytes
#   @return [String] lower-case hex
# @!method self.bytes(input, key = Key.none, out_len = 32)
#   Like {hex}.
#   @return [Array<Integer>]
class Blake2b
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

module ChaCha20Blake3 # rubocop:disable Style/Documentation -- only here can `Native` be named
  ::Blake2b.extend(Native::Blake2bGem)
end
