# frozen_string_literal: true

module ChaCha20Blake3
  # An IO to write.
  class Outlet
    def initialize(io)
      raise TypeError, "expected a path or an IO to write, got #{io.class}" unless io.respond_to?(:write)

      # Converting encodings or newlines would damage the bytes.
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

    # Some uploads send everything as they are closed, and cannot flush.
    def flush
      @io.flush if @io.respond_to?(:flush)
    rescue NotImplementedError
      nil
    end

    # Runs the block. If the IO can also read and seek, as a Tempfile can, this then cuts off the rest
    # of its old content and rewinds it.
    def as_a_whole_file
      return yield unless readable?
      raise ArgumentError, "the destination is not at its start; rewind it" if @io.pos.positive?

      yield
      @io.truncate(@io.pos) if @io.respond_to?(:truncate) && @io.respond_to?(:size) && @io.size > @io.pos
      @io.seek(0)
    end

    private

    def readable?
      @io.respond_to?(:read) && Endpoint.position(@io) && @io.read(0)
    rescue IOError
      false
    end
  end
  private_constant :Outlet
end
