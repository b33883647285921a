# frozen_string_literal: true

module ChaCha20Blake3
  # A whole file, between paths or IOs.
  class Job
    PIECE = 1 << 20

    def initialize(source, destination, progress)
      @source = reachable(source)
      @destination = reachable(destination)
      @progress = progress
    end

    def encrypt(lock)
      return run(Native::Job.encrypt(@source, @destination, lock)) if paths?

      with_ios do |inlet|
        encrypting = Encrypting.new(@destination, lock)
        pump(inlet, -> { inlet.read(PIECE) }) { encrypting.write(_1) }
        encrypting.seal
      ensure
        encrypting&.abort
      end
    end

    def decrypt(unlock)
      return run(Native::Job.decrypt(@source, @destination, unlock)) if paths?

      with_ios do |inlet|
        decrypting = Decrypting.new(inlet, unlock, Encoding::BINARY)
        read = -> { decrypting.read(String.new, PIECE, true) { _1 unless _1.empty? } }
        with_plaintext_output { |output| pump(inlet, read) { output.write(_1) } }
      ensure
        decrypting&.close
      end
    end

    def rekey(unlock, lock)
      raise TypeError, "rekey_file takes paths; for IOs, give a Reader to encrypt_file" unless paths?

      run(Native::Job.rekey(@source, @destination, unlock, lock))
    end

    private

    def reachable(file) = !file.is_a?(String) && Endpoint.closed_file?(file) ? file.to_path : file

    def paths? = Endpoint.path?(@source) && Endpoint.path?(@destination)

    def run(native)
      finished = false
      until finished
        finished, done, total = native.advance
        @progress&.call(done, total)
      end
      native.commit
    ensure
      native.close
    end

    def pump(inlet, read)
      while (piece = read.call)
        yield piece
        @progress&.call(inlet.done, inlet.total)
      end
      @progress&.call(inlet.done, inlet.total)
    end

    def with_ios(&)
      return between(@source, &) unless Endpoint.path?(@source)

      Native::Job.check_path(@source)
      File.open(@source, "rb") { |file| between(file, &) }
    end

    def between(source)
      inlet = Inlet.new(source)
      outlet = Outlet.new(@destination) unless Endpoint.path?(@destination)
      if outlet && Endpoint.same?(source, @destination)
        raise ArgumentError, "the output would overwrite the input while it is being read"
      end

      inlet.rewind
      outlet ? outlet.as_a_whole_file { yield inlet } : yield(inlet)
      nil
    end

    def with_plaintext_output(&)
      return Outlet.new(@destination).tap(&).flush unless Endpoint.path?(@destination)

      is_device = Endpoint.device?(@destination)
      output = is_device ? Endpoint.open_to_write(@destination) : Native::Output.new(@destination)
      yield output
      output.commit unless is_device
    ensure
      output&.close
    end
  end
  private_constant :Job
end
