# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # The authenticated other end of a {Session}: its permanent `public_key`, its ZMTP `properties`,
    # and the `major` and `minor` version in its greeting.
    Peer = Struct.new(:public_key, :properties, :major, :minor)

    # The frames of one connection, after its handshake. Frames must reach the wire in the order in
    # which they were encrypted.
    class Session
      include SecretHolder

      # The bytes that encryption adds to a frame.
      OVERHEAD = 32
      # Room for one part of 256 MiB.
      DEFAULT_MAX_MESSAGE_SIZE = (256 << 20) + OVERHEAD

      # What `ChaCha20Blake3::Zmtp` does, for the Stream of another backend.
      module Frames
        def self.encrypt(stream, body, more, command)
          header = ChaCha20Blake3::Zmtp.header(body.bytesize + OVERHEAD, more, command)
          header + stream.encrypt(body, aad: header)
        end

        def self.decrypt(stream, body, more, command)
          stream.decrypt(body, aad: ChaCha20Blake3::Zmtp.header(body.bytesize, more, command))
        end
      end
      private_constant :Frames

      # @return [Peer]
      attr_reader :peer

      # @return [Numeric] the most that {#decrypt} accepts of one message, with {OVERHEAD} for each part
      attr_reader :max_message_size

      # @api private
      def initialize(crypto, sender, receiver, peer)
        @crypto = crypto
        @frames = sender.instance_of?(ChaCha20Blake3::Stream) ? ChaCha20Blake3::Zmtp : Frames
        @sender = sender
        @receiver = receiver
        @peer = peer
        @heard = false
        @failure = nil
        @max_message_size = DEFAULT_MAX_MESSAGE_SIZE
        @unfinished_size = 0
      end

      # @param size [Numeric, nil] nil for the default
      def max_message_size=(size)
        size ||= DEFAULT_MAX_MESSAGE_SIZE
        raise TypeError, "max_message_size must be a number, got #{size.class}" unless size.is_a?(Numeric)

        @max_message_size = size
      end

      # @param body [String]
      # @return [String] the whole frame, header included
      def encrypt(body, more: false, command: false) = @frames.encrypt(@sender, body, more, command)

      # @param body [String] a frame without its header, whose flags are `more` and `command`
      # @return [String] the plaintext
      # @raise [Error] if this frame or any before it was not the genuine next one, or took its message
      #   over {#max_message_size}
      def decrypt(body, more: false, command: false)
        raise Error, "an earlier frame #{@failure}" if @failure

        # A command can come between two parts. It is no part of their message, and does not end it.
        size = command ? body.bytesize : @unfinished_size + body.bytesize
        refuse_size(size) if size > @max_message_size
        plaintext = @frames.decrypt(@receiver, body, more, command)
        @unfinished_size = more ? size : 0 unless command
        @heard = true
        plaintext
      rescue @crypto::CryptoError
        refuse_forgery
      end

      private

      def refuse_size(size)
        @failure = "exceeded max_message_size"
        raise Error, "a message of at least #{size} bytes, with #{OVERHEAD} for each part, " \
                     "exceeds max_message_size #{@max_message_size}"
      end

      def refuse_forgery
        @failure = "failed to authenticate"
        raise Error, "a frame failed to authenticate: it was changed, or is out of order" if @heard

        raise Error, "the first frame failed to authenticate: the peer probably speaks the incompatible " \
                     "frames of omq-blake3zmq 0.4 or pyomq 0.12 to 0.15"
      end
    end
  end
end
