# frozen_string_literal: true

module ChaCha20Blake3
  # Refuses to copy or serialise an object that holds a key. A stored key leaks, and a copy of a
  # {Stream} would repeat its nonces.
  module KeyHolder
    # @raise [TypeError] always
    def dup = raise(TypeError, "a #{self.class} cannot be copied; share it, which is thread-safe")

    # @raise [TypeError] always
    def clone(**) = dup

    # Marshal's hook.
    #
    # @raise [TypeError] always
    def marshal_dump = raise(TypeError, "a #{self.class} cannot be serialised; pass its key instead")

    # YAML's hook.
    #
    # @raise [TypeError] always
    def encode_with(_coder) = marshal_dump
  end
  private_constant :KeyHolder
end
