# frozen_string_literal: true

module ChaCha20Blake3
  # The loop behind a {Writer}. It gives plaintext to the native half, and writes the ciphertext to the
  # IO.
  class Encrypting
    attr_reader :native

    # @param target [String, #to_path, #write]
    def initialize(target, lock)
      path = File.path(target) if Endpoint.path?(target)
      @label = path ? "the encrypted file #{path.inspect}" : "an encrypted file"
      @native = Native::Writer.new(attach(target), lock)
      @turns = Turns.new(@native)
    ensure
      @device&.close unless @native
    end

    def write(data)
      # Other threads run between pieces and could change the caller's String, so this works on a copy.
      data = data.dup if data.bytesize > Native::Writer::MAX_PIECE
      @turns.call do
        done = 0
        while done < data.bytesize
          done = @native.write(data, done)
          deliver
        end
        done
      end
    end

    def flush
      @turns.call { @outlet ? @outlet.flush : @native.flush }
    end

    def seal
      @turns.call { finish } unless @native.closed?
    rescue IOError
      # Another thread may have sealed it first.
      raise unless @sealed
    ensure
      @device&.close
    end

    # Discards the file, and returns whether it could still have been sealed.
    def abort
      @native.abort
    ensure
      @device&.close
    end

    def not_sealed(reason) = "#{@label} was not sealed, because #{reason}"

    # What the GC runs for a {Writer} that is dropped, or still open at exit.
    def finalizer = proc { warn("warning: #{not_sealed('it was dropped without close')}") if abort }

    private

    # Returns the path, if the native half is to open it.
    def attach(target)
      if Endpoint.path?(target)
        return File.path(target) unless Endpoint.device?(target)

        target = @device = Endpoint.open_to_write(target)
      end
      @outlet = Outlet.new(target)
      nil
    end

    def finish
      @native.finish
      deliver
      @outlet&.flush
      @native.commit
      @sealed = true
    end

    def deliver
      ciphertext = @native.deliver
      @outlet.write(ciphertext) if ciphertext
    end
  end
  private_constant :Encrypting
end
