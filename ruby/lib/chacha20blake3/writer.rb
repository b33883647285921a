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

    # With a block, seals the file when the block ends normally. Any other way out discards it, even
    # after {#close}, and `break`, `return`, `throw` or a successful `exit` then raises IOError.
    # Without a block, this is {#initialize new}.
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
      @steps = Encrypting.new(target, Keywords.lock(**secrets))
      @native = @steps.native
      @unwinding = Unwinding.new
      @in_block = @closed = false
      @lost = nil
      ObjectSpace.define_finalizer(self, @steps.finalizer)
    end

    # Writes the bytes of each object's `to_s`. The bytes of one call stay together among threads.
    #
    # @return [Integer] the number of bytes
    # @raise [IOError] if the Writer is closed, or an earlier call failed
    # @raise [RuntimeError] if the Writer was inherited through a fork
    def write(*objects) = put(objects.size == 1 ? objects[0].to_s : objects.map { _1.to_s.b }.join)

    # @return [self]
    def <<(object)
      put(object.to_s)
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

    # Flushes the IO underneath. Up to a chunk stays behind, since it is encrypted only when it is
    # known whether it is the last.
    #
    # @return [self]
    def flush
      check_open
      @steps.flush
      self
    end

    # @return [Integer] the bytes of plaintext written so far
    def pos = check_open || @native.pos
    alias tell pos

    # Does nothing, since a Writer never converts.
    #
    # @return [self]
    def binmode = self

    # Seals the file, or inside the block of {open} only refuses further writes.
    #
    # Wrappers such as `Zlib::GzipWriter.wrap`, and `ensure` clauses, also close while an exception
    # unwinds. So during an exception that came after the file was opened, this discards the file and
    # raises that exception again.
    #
    # @return [nil]
    # @raise [IOError] if an earlier call failed
    def close
      @closed = true
      if (error = @unwinding.exception)
        raise error if discard_because_of(error)
      elsif @unwinding.jump?
        discard_with_warning
      elsif !@in_block
        seal
      end
    end

    # Closes without sealing. It does nothing to a file that is already sealed.
    #
    # @return [nil]
    def abort
      @steps.abort
      nil
    end

    # @return [Boolean]
    def closed? = @closed || @native.closed?

    # @return [String] a description without any secret
    def inspect = "#<#{self.class}#{' (closed)' if closed?}>"

    private

    def check_open = (raise(IOError, "closed stream") if @closed)

    def put(data) = check_open || @native.try_write(data) || @steps.write(data)

    def compose
      buffer = StringIO.new(String.new)
      yield buffer
      put(buffer.string)
      nil
    end

    def seal
      raise IOError, @lost if @lost

      @steps.seal
      ObjectSpace.undefine_finalizer(self)
      nil
    end

    def seal_after
      @in_block = left_early = true
      result = yield self
      left_early = false
      seal || result
    rescue Exception => e # rubocop:disable Lint/RescueException -- it is raised again
      discard_because_of(e)
      raise
    ensure
      left_early ? discard_after_jump : abort
    end

    def discard_after_jump
      return discard_with_warning if Unwinding.forced?

      discard("its block was left early; use next to seal it, or call abort") { raise IOError, _1 }
    end

    def discard_with_warning = discard("its thread was killed or timed out") { warn("warning: #{_1}") }

    def discard_because_of(error)
      discard("#{error.class} came while it was open") do |message|
        Unwinding.passes_for_success?(error) ? raise(IOError, message) : true
      end
    end

    # Discards the file. If it could still have been sealed, this yields a message that tells the user
    # so.
    def discard(reason)
      yield @lost = @steps.not_sealed(reason) if @steps.abort
    end
  end
end
