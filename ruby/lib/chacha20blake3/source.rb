# frozen_string_literal: true

module ChaCha20Blake3
  # The IO under a {Reader}, as the extension calls it.
  class Source
    def initialize(io)
      @io = io
      @method = %i[readpartial read].find { io.respond_to?(_1) }
      raise TypeError, "expected a path or an IO to read, got #{io.class}" unless @method

      @buffer = String.new if Endpoint.built_in?(io, @method)
    end

    # Returns up to `length` bytes, which are valid until the next call, or nil at the end.
    def read(length)
      @io.public_send(@method, length, *@buffer)
    rescue EOFError
      raise unless @method == :readpartial
    end

    # Returns the new position.
    def seek(offset, whence)
      raise Errno::ESPIPE, "a #{@io.class} cannot seek" unless @io.respond_to?(:seek) && @io.respond_to?(:pos)

      @io.seek(offset, whence)
      @io.pos
    end
  end
  private_constant :Source
end
