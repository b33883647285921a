# frozen_string_literal: true

module ChaCha20Blake3
  # Encrypts what is written to it, to a path or any IO, in the format of {ChaCha20Blake3.encrypt_file}.
  #
  # The file is whole only once its last chunk is sealed. A Writer that fails, is aborted or is just
  # dropped never seals it, so no reader accepts the output, and a path keeps what it held before.
  #
  # @example
  #   ChaCha20Blake3::Writer.open("log.ccb3", key:) { |writer| writer.puts "started" }
  class Writer
    include KeyHolder

    # With a block, seals the file when the block ends normally. An exception, `break`, `return` or
    # `throw` aborts it, even after {#close}. Without a block, this is {#initialize new}.
    #
    # @param (see #initialize)
    # @yieldparam writer [Writer]
    # @return [Object, Writer] the block's value, or else the Writer
    def self.open(target, **secrets, &)
      writer = new(target, **secrets)
      block_given? ? writer.__send__(:seal_after, &) : writer
    end

    # @param target [String, #to_path, #write] a path, which is replaced when the file is sealed; or
    #   an IO, which is put in binary mode and never closed
    # @param secrets [Hash] as for {ChaCha20Blake3.encrypt_file}
    def initialize(target, **secrets)
      lock = Secrets.lock(**secrets)
      @in_block = @closed = false
      @native = Native::Writer.new(Endpoint.path?(target) ? open_path(target) : Sink.new(target), lock,
                                   Mutex.new)
    ensure
      @device&.close unless @native
    end

    # Writes the bytes of each object's `to_s`. The bytes of one call stay together among threads.
    #
    # @return [Integer] the number of bytes
    # @raise [IOError] if the Writer is closed, or an earlier call failed
    # @raise [RuntimeError] if the Writer was inherited through a fork
    def write(*objects) = native.write(objects.size == 1 ? objects[0].to_s : objects.map { _1.to_s.b }.join)

    # @return [self]
    def <<(object)
      native.write(object.to_s)
      self
    end

    # Like `IO#puts`.
    #
    # @return [nil]
    def puts(*objects) = compose { _1.puts(*objects) }

    # Like `IO#print`.
    #
    # @return [nil]
    def print(*objects) = compose { _1.print(*objects) }

    # Like `IO#printf`.
    #
    # @return [nil]
    def printf(*arguments) = compose { _1.printf(*arguments) }

    # Flushes the IO underneath. Up to 64 KiB stay behind, since a chunk is encrypted only when it is
    # known whether it is the last.
    #
    # @return [self]
    def flush
      native.flush
      self
    end

    # @return [Integer] the bytes of plaintext written so far
    def pos = native.pos
    alias tell pos

    # Does nothing, since a Writer never converts.
    #
    # @return [self]
    def binmode = self

    # Seals the file. Inside the block of {open} it only refuses further writes, because wrappers
    # such as `Zlib::GzipWriter.wrap` also close while an exception unwinds.
    #
    # @return [nil]
    # @raise [IOError] if an earlier call failed
    def close
      @closed = true
      seal unless @in_block
    end

    # Closes without sealing. It does nothing to a file that is already sealed.
    #
    # @return [nil]
    def abort
      @native.abort
      @device&.close
    end

    # @return [Boolean]
    def closed? = @closed || @native.closed?

    # @return [String] a description without any secret
    def inspect = "#<#{self.class}#{' (closed)' if closed?}>"

    private

    def native = @closed ? raise(IOError, "closed stream") : @native

    # A FIFO or device may block for ever, and only Ruby's own IO can be interrupted then.
    def open_path(target)
      path = File.path(target)
      return path if File.file?(path) || !File.exist?(path)

      @device = File.open(path, File::WRONLY)
      @device.sync = true
      Sink.new(@device)
    end

    def compose
      buffer = StringIO.new(String.new)
      yield buffer
      native.write(buffer.string)
      nil
    end

    def seal
      @native.finish
    ensure
      @device&.close
    end

    def seal_after
      @in_block = true
      result = yield self
      seal
      result
    ensure
      abort
    end
  end
end
