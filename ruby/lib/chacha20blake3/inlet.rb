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

    # Goes to the start of an IO that can seek. A file that has just been written is at its end, so it
    # would otherwise look empty.
    def rewind
      return unless position

      @total = find_end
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

    # A character device, a directory or a file in /proc can seek, but does not know where it ends.
    def find_end
      seek(0, IO::SEEK_END) unless @io.is_a?(IO) && (@io.stat.chardev? || @io.stat.directory?)
    rescue Errno::EINVAL
      nil
    end

    # The position, or nil if the IO cannot seek. Asking for `pos` is not enough, because one of our own
    # Readers answers that even if it cannot seek.
    def position
      Endpoint.position(@io) && seek(0, IO::SEEK_CUR)
    rescue Errno::ESPIPE
      nil
    end
  end
  private_constant :Inlet
end
