# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # The authenticated other end of a {Session}: its permanent `public_key`, its ZMTP `properties`,
    # and the `major` and `minor` version in its greeting.
    Peer = Struct.new(:public_key, :properties, :major, :minor)

    # The frames of one connection, after its handshake. Frames must reach the wire in the order in
    # which they were encrypted.
    class Session
      # The bytes that encryption adds to a frame.
      OVERHEAD = 32

      # What `ChaCha20Blake3::Zmtp` does, for the Stream of another backend.
      module Frames
        def self.encrypt(stream, body, more, command)
          header = Wire.header(body.bytesize + OVERHEAD, more, command)
          header + stream.encrypt(body, aad: header)
        end

        def self.decrypt(stream, body, more, command)
          stream.decrypt(body, aad: Wire.header(body.bytesize, more, command))
        end
      end
      private_constant :Frames

      # @return [Peer]
      attr_reader :peer

      # @api private
      def initialize(crypto, sender, receiver, peer)
        @crypto = crypto
        @frames = sender.instance_of?(ChaCha20Blake3::Stream) ? ChaCha20Blake3::Zmtp : Frames
        @sender = sender
        @receiver = receiver
        @peer = peer
        @heard = false
        @failed = false
      end

      # @param body [String]
      # @return [String] the whole frame, header included
      def encrypt(body, more: false, command: false) = @frames.encrypt(@sender, body, more, command)

      # @param body [String] a frame without its header, whose flags are `more` and `command`
      # @return [String] the plaintext
      # @raise [Error] if this frame or any before it was not the genuine next one
      def decrypt(body, more: false, command: false)
        raise Error, "an earlier frame failed to authenticate" if @failed

        plaintext = @frames.decrypt(@receiver, body, more, command)
        @heard = true
        plaintext
      rescue @crypto::CryptoError
        @failed = true
        raise Error, "a frame failed to authenticate: it was changed, or is out of order" if @heard

        raise Error, "the first frame failed to authenticate: the peer probably speaks the incompatible " \
                     "frames of omq-blake3zmq 0.4 or pyomq 0.12 to 0.15"
      end

      def inspect = "#<#{self.class}>"
    end
  end
end
