# frozen_string_literal: true

module ChaCha20Blake3
  # Several keys under numbers, so that one can replace another without downtime. It seals with the
  # current key and opens with any. It is frozen, and threads and Ractors can share it.
  #
  # @example
  #   ring = ChaCha20Blake3::Keyring.new({ 2 => new_key, 1 => old_key }, current: 2)
  #   stored = ring.seal(ring.open(stored)) if ring.stale?(stored)
  #
  # @!attribute [r] algorithm
  #   @return [String] the algorithm of all its keys
  # @!attribute [r] current
  #   @return [Integer] the id of the key that seals
  # @!attribute [r] ids
  #   @return [Array<Integer>] the ids of all its keys, in ascending order
  class Keyring
    include KeyHolder
    include Sealing

    # @param keys [Hash{Integer => String}] keys by id, from 0 to 2**32 - 1; they are copied
    # @param current [Integer] the id of the key to seal with
    # @param algorithm [String] one that {Cipher#seal} accepts
    # @return [Keyring]
    # @raise [ArgumentError] if a key, an id or the algorithm will not do
    def self.new(keys, current:, algorithm: DEFAULT_ALGORITHM) = native_new(keys, current, algorithm)

    # Whether a message names a key other than the current one. Only {#open} authenticates it.
    #
    # @param sealed [String]
    # @return [Boolean]
    # @raise [DecryptionError] if it is too short to be a message
    def stale?(sealed) = native_stale?(sealed)

    # @return [String] a description without the keys
    def inspect = "#<#{self.class} ids=#{ids} current=#{current}>"
  end
end
