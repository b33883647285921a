# frozen_string_literal: true

module ChaCha20Blake3
  # The IO under a {Writer}, as the extension calls it.
  class Sink
    def initialize(io)
      raise TypeError, "expected a path or an IO to write, got #{io.class}" unless io.respond_to?(:write)

      # Converting encodings or newlines would damage the ciphertext.
      io.binmode if io.respond_to?(:binmode)
      @io = io
      @built_in = Endpoint.built_in?(io, :write)
    end

    def write(bytes)
      size = bytes.bytesize
      written = @io.write(bytes)
      raise IOError, "the IO took #{written} of #{size} bytes" if written.is_a?(Integer) && written < size

      bytes.clear if @built_in
    end

    def flush
      @io.flush if @io.respond_to?(:flush)
    end
  end
  private_constant :Sink
end
