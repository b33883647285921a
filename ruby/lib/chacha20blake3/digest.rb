# frozen_string_literal: true

require "digest"
require_relative "../chacha20blake3"

module ChaCha20Blake3
  # The BLAKE2 and BLAKE3 hashes, with the interface of Ruby's own `Digest` classes.
  module Digest
    # What the five functions share. `new` and the one-shot calls all take these options:
    #
    # - `length:` of the digest, in bytes. Only BLAKE3's can exceed the default.
    # - `key:` makes the hash a MAC: up to the default length for BLAKE2, and 32 bytes for BLAKE3.
    # - `salt:` and `personal:`, up to 16 bytes for BLAKE2b and 8 for BLAKE2s.
    # - `context:` selects BLAKE3's key derivation mode, in place of `key:`.
    #
    # @abstract
    class Base < ::Digest::Class
      Hasher = Native::Hasher
      # Enough for BLAKE3's threads, and for the GVL to be released.
      FILE_PIECE = 2 << 20
      private_constant :Hasher, :FILE_PIECE

      class << self
        # @!method digest(string, length: nil, key: nil, salt: nil, personal: nil, context: nil)
        #   @return [String] BINARY

        # @!method hexdigest(string, length: nil, key: nil, salt: nil, personal: nil, context: nil)
        #   @return [String] lower-case hex

        # @return [String] Base64, with padding
        def base64digest(...) = [digest(...)].pack("m0")

        # @return [Base] a new digest of the file's bytes
        def file(path, **options) = new(**options).file(path)
      end

      def initialize(length: nil, key: nil, salt: nil, personal: nil, context: nil)
        super()
        @initial = Hasher.start(self.class::FUNCTION, length, key, salt, personal, context)
        @secret = !(key.nil? && context.nil?)
        @state = @initial.copy
      end

      # Adds input. Calls from several threads take turns.
      #
      # @return [self]
      def update(string)
        @state.update(string)
        self
      end
      alias << update

      # Adds a file's bytes, in constant memory.
      #
      # @return [self]
      def file(path)
        File.open(path, "rb") do |file|
          piece = String.new
          update(piece) while file.read(FILE_PIECE, piece)
        end
        self
      end

      # Forgets the input, and keeps the options.
      #
      # @return [self]
      def reset
        @state = @initial.copy
        self
      end

      # @return [Integer] bytes
      def digest_length = @initial.lengths[0]

      # @return [Integer] bytes
      def block_length = @initial.lengths[1]

      # Compares with another digest, or with a hex String, in constant time.
      def ==(other)
        return Hasher.same?(finish, other.digest) if other.is_a?(::Digest::Instance)

        hex = String.try_convert(other)
        !hex.nil? && Hasher.same?(hexdigest, hex)
      end

      # @return [String] with the digest so far, unless there is a key or a context
      def inspect = @secret ? "#<#{self.class}: keyed>" : super

      # @overload hexdigest
      #   @return [String] the digest so far, in lower-case hex; the hash can go on
      # @overload hexdigest(string)
      #   @return [String] the digest of `string` alone; the object is reset
      def hexdigest(*string) = string.empty? ? @state.digest(true) : reset.update(*string).hexdigest!

      # Like {#hexdigest}, but BINARY.
      def digest(*string) = string.empty? ? finish : reset.update(*string).digest!

      # @return [String] {#hexdigest}, before a {#reset}
      def hexdigest! = hexdigest.tap { reset }

      def to_s = hexdigest

      private

      def initialize_copy(original)
        super
        @state = @state.copy
      end

      # The hook of `Digest::Instance`.
      def finish = @state.digest(false)
    end

    # RFC 7693, with a digest of up to 64 bytes.
    class BLAKE2b < Base; end

    # RFC 7693, with a digest of up to 32 bytes.
    class BLAKE2s < Base; end

    # Four BLAKE2b in vector lanes, with a digest of up to 64 bytes.
    class BLAKE2bp < Base; end

    # Eight BLAKE2s in vector lanes, with a digest of up to 32 bytes.
    class BLAKE2sp < Base; end

    # A digest of any length, by default 32 bytes. Large inputs use {ChaCha20Blake3.threads}.
    class BLAKE3 < Base; end

    %i[BLAKE2b BLAKE2s BLAKE2bp BLAKE2sp BLAKE3].each do |name|
      one_shot = Native.const_get(name)
      const_get(name).extend(one_shot).const_set(:FUNCTION, one_shot::FUNCTION)
    end
  end
end
