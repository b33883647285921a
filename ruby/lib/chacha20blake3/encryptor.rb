# frozen_string_literal: true

module ChaCha20Blake3
  # Turns plaintext into an encrypted file, and does no I/O. The results of {#update} and {#finish},
  # in order, are the file. Without the last of them, no reader accepts it.
  #
  # @example
  #   encryptor = ChaCha20Blake3::Encryptor.new(key:)
  #   file = encryptor.update("attack ") + encryptor.update("at dawn") + encryptor.finish
  class Encryptor
    include KeyHolder

    # @param secrets [Hash] as for {ChaCha20Blake3.encrypt_file}
    def initialize(**secrets)
      @native = Native::Producer.new(Keywords.lock(**secrets), nil)
      @turns = Turns.new(@native)
    end

    # @param data [String] the next plaintext
    # @return [String] the next bytes of the file, which are none until a chunk is full
    # @raise [IOError] after {#finish}, or if an earlier call failed
    # @raise [RuntimeError] if the Encryptor was inherited through a fork
    def update(data) = @native.try_write(data) ? String.new : @turns.call { @native.update(data) }

    # @return [String] the rest of the file
    def finish
      @turns.call do
        @native.feed("")
        String.new.tap { @native.take(_1, nil) }
      end
    end

    # @param size [Integer] the length of a plaintext
    # @return [Integer] the length of the whole file for it
    def size_for(size) = @native.size_for(size)

    # @return [String] a description without any secret
    def inspect = "#<#{self.class}>"
  end
end
