# frozen_string_literal: true

module ChaCha20Blake3
  # The loop behind a {Reader}. The native half says which bytes it needs, and this reads them from the
  # IO.
  class Decrypting
    attr_reader :native

    # @param source [String, #to_path, #readpartial, #read, Inlet]
    def initialize(source, unlock, encoding)
      path = attach(source)
      @native = Native::Reader.new(path, unlock, encoding)
      @turns = Turns.new(@native)
      @turns.call { drive { @native.open } }
      opened = true
    ensure
      close unless opened
    end

    # Reads up to `limit` bytes into `out`, replacing its content. With `partial`, it stops as soon as
    # it has any. It yields `out`, and returns the block's value.
    def read(out, limit, partial)
      Native::Reader.empty(out)
      @turns.call do
        until limit&.zero?
          drive { @native.fill(limit && [limit - out.bytesize, 0].max) }
          break if @native.take(out, limit, nil) || partial
        end
        yield out
      end
    end

    # Reads through `separator`, or `limit` bytes, or to the end. Returns nil if there is nothing.
    def line(separator, limit, chomp)
      line = String.new
      @turns.call do
        complete = false
        until complete
          drive { @native.fill(0) }
          complete = @native.take(line, limit, separator)
        end
        @native.finish_line(line, limit, separator, chomp) unless line.empty?
      end
    end

    # The next byte, which stays unread.
    def peek
      @native.try_peek || @turns.call do
        drive { @native.fill(0) }
        @native.peek
      end
    end

    # Appends up to `limit` bytes from `offset` on to `out`, and returns it.
    def pread(out, limit, offset)
      measure
      Pread.new(@native, @turns, @inlet).call(out, limit, offset)
    end

    # `whence` is 0, 1 or 2: from the start, from here, or from the end.
    def seek(offset, whence)
      measure
      size if whence == 2
      @turns.take { @native.seek(offset, whence) }
    end

    def size
      measure unless @turns.take { @native.size }
      @turns.call do
        drive { @native.find_size }
        @native.size
      end
    end

    def pos = @turns.take { @native.pos }

    def close
      @native&.close
      @device&.close
    end

    private

    # Returns the path, if the native half is to open it.
    def attach(source)
      if Endpoint.path?(source)
        return File.path(source) unless Endpoint.device?(source)

        source = @device = File.open(source, "rb")
      end
      @inlet = source.is_a?(Inlet) ? source : Inlet.new(source)
      nil
    end

    # Reads what the step in the block asks for, until it is done.
    def drive
      while (request = yield)
        offset, length = request
        @inlet.seek(offset, IO::SEEK_SET) if offset
        @native.feed(@inlet.read(length) || "")
      end
    end

    # Finds the length of the IO, which a seek needs. The first seek is made outside `@turns.call`, so
    # that its error on an IO that cannot seek does not stop later reads.
    def measure
      needed = @turns.take do
        @native.check_not_armored
        @native.needs_measuring? && @inlet.seek(0, IO::SEEK_CUR)
      end
      return unless needed

      @turns.call do
        next unless @native.needs_measuring?

        @native.measured(@inlet.seek(0, IO::SEEK_CUR), @inlet.seek(0, IO::SEEK_END))
      end
    end
  end
  private_constant :Decrypting
end
