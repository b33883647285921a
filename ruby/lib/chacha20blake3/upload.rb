# frozen_string_literal: true

module ChaCha20Blake3
  # An encrypted file that is made as it is read. {ChaCha20Blake3.encrypting} returns one.
  #
  # If the source fails or has the wrong length, that read raises, and so does every later one. The
  # last chunk is then never made, so no reader accepts what was sent.
  class Upload
    include KeyHolder

    # @return [Integer, nil] the length of the encrypted file, if that of the plaintext is known
    attr_reader :size

    # @param source [String, #to_path, #readpartial, #read] a path; or an IO, which is read from its
    #   start if it can seek, and is never closed
    # @param size [Integer, nil] the length that the plaintext must have; by default that of a
    #   source that can seek
    # @param secrets [Hash] as for {ChaCha20Blake3.encrypt_file}
    def initialize(source, size: nil, **secrets)
      lock = Keywords.lock(**secrets)
      @inlet = Inlet.new(attach(source)).tap(&:rewind)
      size ||= @inlet.total
      @native = Native::Producer.new(lock, size)
      @turns = Turns.new(@native)
      @size = size && size_for(size)
    ensure
      @file&.close unless @native
    end

    # @param size [Integer] the length of a plaintext
    # @return [Integer] the length of the whole file for it
    def size_for(size) = @native.size_for(size)

    # Like `IO#read`.
    #
    # @param length [Integer, nil] the most bytes to read; nil for all the rest
    # @param buffer [String, nil] receives the bytes
    # @return [String, nil] at the end of the file: nil for a positive `length`, and otherwise ""
    # @raise [IOError] if the source has the wrong length, or an earlier call failed
    def read(length = nil, buffer = nil) = gather(length && Keywords.count("length", length), buffer, false)

    # Like `IO#readpartial`: it waits for no more than one chunk.
    #
    # @param length [Integer] the most bytes to read
    # @param buffer [String, nil] receives the bytes
    # @return [String]
    # @raise [EOFError] at the end of the file
    def readpartial(length, buffer = nil)
      gather(Keywords.count("length", length), buffer, true) || raise(EOFError, "end of file reached")
    end

    # Yields the rest of the file in pieces, as a Rack body does.
    #
    # @yieldparam piece [String]
    # @return [self, Enumerator]
    def each
      return enum_for(:each) unless block_given?

      while (piece = gather(2 * Job::PIECE, nil, true))
        yield piece
      end
      self
    end

    # Wipes the key, and closes the source if it was given as a path.
    #
    # @return [nil]
    def close
      @native.close
      @file&.close
    end

    # @return [Boolean]
    def closed? = @native.closed?

    # @return [String] a description without any secret
    def inspect = "#<#{self.class}#{' (closed)' if closed?}>"

    private

    def attach(source)
      source = source.to_path if Endpoint.closed_file?(source)
      return source unless Endpoint.path?(source)

      Native::Job.check_path(source)
      @file = File.open(source, "rb")
    end

    def gather(limit, buffer, partial)
      out = buffer ? Native::Reader.empty(buffer) : String.new
      @turns.call do
        next out if limit&.zero?

        fill(out, limit, partial)
        out unless limit && out.empty?
      end
    end

    def fill(out, limit, partial)
      complete = false
      until complete
        @native.feed(next_plaintext) while @native.hungry?
        complete = @native.take(out, limit) || partial
      end
    end

    def next_plaintext
      # Only nil is the end. A source that inflates may give an empty String on the way.
      nil while (piece = @inlet.read(Job::PIECE)) == ""
      piece || @file&.close || ""
    rescue EOFError, StopIteration => e
      # The code that reads this Upload would take either exception for the normal end of the file.
      raise IOError, "the source raised #{e.class}: #{e.message}"
    end
  end
end
