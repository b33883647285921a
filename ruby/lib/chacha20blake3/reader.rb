# frozen_string_literal: true

module ChaCha20Blake3
  # Decrypts a file as it is read, from a path or any IO, with the conventions of IO.
  #
  # It gives out no byte before its chunk is authenticated, and reports the end only once the last
  # chunk is. So any method that reads can raise {DecryptionError}, after which all of them do.
  #
  # @example
  #   ChaCha20Blake3::Reader.open("log.ccb3", key:) { |reader| reader.each_line { puts _1 } }
  class Reader
    include Enumerable
    include KeyHolder
    include Lines

    WHENCE = { IO::SEEK_SET => 0, IO::SEEK_CUR => 1, IO::SEEK_END => 2, SET: 0, CUR: 1, END: 2 }.freeze
    private_constant :WHENCE

    # With a block, closes the Reader when the block ends. Without, this is {#initialize new}.
    #
    # @param (see #initialize)
    # @yieldparam reader [Reader]
    # @return [Object, Reader] the block's value, or else the Reader
    def self.open(source, **options)
      reader = new(source, **options)
      return reader unless block_given?

      begin
        yield reader
      ensure
        reader.close
      end
    end

    # @return [Encoding] the label of lines, and of {#read} without a length
    attr_reader :external_encoding

    # Reads and authenticates the header.
    #
    # @param source [String, #to_path, #readpartial, #read] a path; or an IO, which is read from its
    #   position to its end and never closed
    # @param encoding [Encoding, String] the {#external_encoding}; it must be ASCII-compatible
    # @param secrets [Hash] as for {ChaCha20Blake3.decrypt_file}
    # @raise [DecryptionError] if the secret or AAD is wrong, or the header is damaged
    def initialize(source, encoding: Encoding::BINARY, **secrets)
      @external_encoding = Encoding.find(encoding)
      raise ArgumentError, "encoding must be ASCII-compatible" unless @external_encoding&.ascii_compatible?

      @steps = Decrypting.new(source, Keywords.unlock(**secrets), @external_encoding)
      @native = @steps.native
      @in_main_ractor = Ractor.current == Ractor.main
    end

    # Like `IO#read`.
    #
    # @param length [Integer, nil] the most bytes to read; nil for all the rest
    # @param buffer [String, nil] receives the bytes
    # @return [String, nil] at the end of the file: nil for a positive `length`, and otherwise ""
    def read(length = nil, buffer = nil)
      return read_bytes(length, buffer, false) unless length.nil?

      @steps.read(buffer || String.new, nil, false) { _1.force_encoding(@external_encoding) }
    end

    # Like `IO#readpartial`: it waits for no more than one chunk.
    #
    # @param length [Integer] the most bytes to read
    # @param buffer [String, nil] receives the bytes
    # @return [String]
    # @raise [EOFError] at the end of the file
    def readpartial(length, buffer = nil)
      read_bytes(length, buffer, true) || raise(EOFError, "end of file reached")
    end

    # Like `IO#pread`: it does not move the position, and threads can call it at the same time.
    #
    # @param length [Integer] the bytes to read; only the end of the file makes them fewer
    # @param offset [Integer] in the plaintext
    # @param buffer [String, nil] receives the bytes
    # @return [String]
    # @raise [EOFError] if `offset` is at or past the end
    # @raise [Errno::ESPIPE] if the file cannot seek
    def pread(length, offset, buffer = nil)
      count = Keywords.count("length", length)
      out = @steps.pread(buffer ? Native::Reader.empty(buffer) : String.new, count, offset)
      out.empty? && count.positive? ? raise(EOFError, "end of file reached") : out
    end

    # @return [Integer, nil] the next byte, or nil at the end of the file
    def getbyte = read(1)&.getbyte(0)

    # @return [Boolean] whether the authentic end of the file has been reached
    def eof? = @steps.peek.nil?
    alias eof eof?

    # Like `IO#seek`, in bytes of plaintext. What is skipped is neither read nor authenticated.
    #
    # @param offset [Integer]
    # @param whence [Integer, Symbol] `IO::SEEK_SET`, `IO::SEEK_CUR`, `IO::SEEK_END`, or its Symbol
    # @return [0]
    # @raise [Errno::ESPIPE] if the source cannot seek, or the file is armored; it can still be read
    def seek(offset, whence = IO::SEEK_SET)
      @steps.seek(offset, WHENCE.fetch(whence) { raise Errno::EINVAL, "unknown whence #{whence.inspect}" })
      0
    end

    # @return [Integer] the offset of the next byte in the plaintext
    def pos = @steps.pos
    alias tell pos

    # @param offset [Integer]
    def pos=(offset)
      seek(offset)
    end

    # Goes back to the first byte and the first line.
    #
    # @return [0]
    def rewind = seek(0).tap { self.lineno = 0 }

    # @return [Integer] the length of the plaintext, for which the last chunk is authenticated
    # @raise [Errno::ESPIPE] if the file cannot seek, and has not been read to its end
    def size = @steps.size

    # @return [nil] since a Reader never converts
    def internal_encoding = nil

    # Wipes the key and the buffered plaintext, and closes the file if it was given as a path.
    #
    # @return [nil]
    def close = @steps.close

    # @return [Boolean]
    def closed? = @native.closed?

    # @return [String] a description without any secret
    def inspect = "#<#{self.class}#{' (closed)' if closed?}>"

    private

    def read_bytes(length, buffer, partial)
      count = Keywords.count("length", length)
      out = buffer || String.new
      @native.try_read(out, count, partial) ||
        @steps.read(out, count, partial) { _1 unless _1.empty? && count.positive? }
    end
  end
end
