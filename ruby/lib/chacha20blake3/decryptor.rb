# frozen_string_literal: true

module ChaCha20Blake3
  # Turns an encrypted file into plaintext as its bytes arrive, and does no I/O. It gives out only
  # chunks that are authentic, but only {#finish} says that the file was whole.
  #
  # @example
  #   decryptor = ChaCha20Blake3::Decryptor.new(key:)
  #   plaintext = decryptor.update(file) + decryptor.finish
  class Decryptor
    include KeyHolder

    # @param secrets [Hash] as for {ChaCha20Blake3.decrypt_file}
    def initialize(**secrets)
      @native = Native::Reader.new(nil, Keywords.unlock(**secrets), Encoding::BINARY)
      @turns = Turns.new(@native)
    end

    # @param data [String] the next bytes of the file
    # @return [String] the next plaintext, which is none until a chunk is whole
    # @raise [DecryptionError] if the secret or AAD is wrong, or the file is damaged
    # @raise [IOError] after {#finish}, or if an earlier call failed
    def update(data)
      data = String.try_convert(data) or raise TypeError, "data must be a String"
      # Other threads run between pieces and could change the caller's String, so this works on a copy.
      data = data.dup if data.bytesize > Native::Writer::MAX_PIECE
      done = 0
      @turns.call { gather { done = @native.push(data, done) } }
    end

    # @return [String] the rest of the plaintext
    # @raise [DecryptionError] if the file is damaged or cut short
    def finish
      @turns.call { gather { @native.feed("") while @native.fill(0) } }.tap { @native.close }
    end

    # @return [String] a description without any secret
    def inspect = "#<#{self.class}>"

    private

    # Joins the plaintext that each run of the block brings, until one brings none.
    def gather
      out = String.new
      complete = false
      until complete
        yield
        complete = @native.take(out, nil, nil)
      end
      out
    end
  end
end
