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
  #   @return [String] the algorithm of the key that seals
  # @!attribute [r] current
  #   @return [Integer] the id of the key that seals
  # @!attribute [r] ids
  #   @return [Array<Integer>] the ids of all its keys, in ascending order
  class Keyring
    include KeyHolder
    include Sealing
    include Tokens

    # @param keys [Hash{Integer => String}] keys by id, from 0 to 2**32 - 1; they are copied
    # @param current [Integer] the id of the key to seal with
    # @param algorithm [String] one that {Cipher#seal} accepts
    # @return [Keyring]
    # @raise [ArgumentError] if a key, an id or the algorithm will not do
    def self.new(keys, current:, algorithm: DEFAULT_ALGORITHM) = native_new(keys, current, algorithm)

    # Reads entries like `2=ccb3-key1…`, of which the first is the current key. Commas, spaces or line
    # ends stand between them. A key may name its algorithm, as in `3=aegis-256x4:ccb3-key1…`.
    #
    # @param text [String]
    # @return [Keyring]
    # @raise [ArgumentError] if an entry will not do; the message repeats none of the text
    def self.parse(text) = native_parse(text)

    # A ring with the same ids, whose keys are derived from these and from the labels. Nothing sealed
    # under one list of labels opens under another.
    #
    # @param labels [Array<String>] one or more
    # @return [Keyring]
    def derive(*labels) = native_derive(self.class, labels)

    # Whether a message or a token names one of the ring's older keys. Only opening authenticates it.
    #
    # @param sealed [String]
    # @return [Boolean]
    # @raise [DecryptionError] if no key of this ring could have sealed it
    def stale?(sealed) = native_stale?(sealed)

    # @return [String] a description without the keys
    def inspect = "#<#{self.class} ids=#{ids} current=#{current}>"
  end
end
