# frozen_string_literal: true

module ChaCha20Blake3
  # An IO to read.
  class Inlet
    # The bytes read so far, and after {#rewind} how many there are, if that is known.
    attr_reader :done, :total

    def initialize(io)
      @io = io
      @done = 0
      @method = %i[readpartial read].find { io.respond_to?(_1) }
      raise TypeError, "expected a path or an IO to read, got #{io.class}" unless @method

      @buffer = String.new if Endpoint.built_in?(io, @method)
    end

    # Returns up to `length` bytes, which are valid until the next call, or nil at the end.
    def read(length)
      @io.public_send(@method, length, *@buffer).tap { @done += _1.bytesize if _1.is_a?(String) }
    rescue EOFError
      raise unless @method == :readpartial
    end

    # A file that has just been written is at its end, and would pass for an empty one.
    def rewind
      return unless position

      @total = seek(0, IO::SEEK_END)
      seek(0, IO::SEEK_SET)
    end

    # Puts the IO back where it was after the block, if it can seek.
    def in_place
      before = position
      yield
    ensure
      seek(before, IO::SEEK_SET) if before
    end

    # Whether threads can read it at once, with {#pread}.
    def positioned? = @io.respond_to?(:pread)

    # Returns a String of its own, or nil at the end.
    def pread(length, offset)
      @io.pread(length, offset)
    rescue EOFError
      nil
    end

    # Returns the new position.
    def seek(offset, whence)
      raise Errno::ESPIPE, "a #{@io.class} cannot seek" unless @io.respond_to?(:seek) && @io.respond_to?(:pos)

      @io.seek(offset, whence)
      @io.pos
    end

    private

    # A Reader knows its position even if it cannot seek.
    def position
      Endpoint.position(@io) && seek(0, IO::SEEK_CUR)
    rescue Errno::ESPIPE
      nil
    end
  end
  private_constant :Inlet
end
