# frozen_string_literal: true

module Protocol
  module ZMTP
    module Mechanism
      # BLAKE3ZMQ for an OMQ socket or a `Protocol::ZMTP::Connection`. OMQ takes a `dup` for each
      # connection. Any exception but a `Protocol::ZMTP::Error` would make it close the whole socket.
      class Blake3
        include OMQ::Blake3ZMQ::SecretHolder

        MECHANISM_NAME = "BLAKE3"

        Blake3ZMQ = OMQ::Blake3ZMQ
        ADMIT_ALL = ->(_peer) { true }
        private_constant :Blake3ZMQ, :ADMIT_ALL
        private_class_method :new

        # @param (see OMQ::Blake3ZMQ::Server#initialize)
        # @param authenticator [#call] gets a `PeerInfo`, and admits the client by returning a
        #   true value; without one, any client that knows the server's public key is admitted
        # @return [Blake3]
        # @raise [ArgumentError] if the authenticator is nil or a block, which must not admit everyone
        def self.server(public_key:, secret_key:, authenticator: ADMIT_ALL, crypto: Blake3ZMQ::Crypto, &block)
          raise ArgumentError, "pass the block as authenticator:" if block
          raise ArgumentError, "authenticator is nil: leave it out to admit any client" if authenticator.nil?
          unless authenticator.respond_to?(:call)
            raise TypeError, "authenticator must respond to call, got #{authenticator.class}"
          end

          new(Blake3ZMQ::Server.new(public_key:, secret_key:, crypto:),
              (authenticator unless authenticator.equal?(ADMIT_ALL)))
        end

        # @param (see OMQ::Blake3ZMQ::Client#initialize)
        # @return [Blake3]
        def self.client(**options) = new(Blake3ZMQ::Client.new(**options), nil)

        def initialize(role, authenticator)
          @role = role
          @admit = authenticator && proc { authenticator.call(PeerInfo.new(public_key: _1, identity: "")) }
          reset
        end

        # OMQ gives this limit only to the connection, so `ConnectionGuard` passes it on to us.
        #
        # @api private
        attr_writer :max_message_size

        # `as_server:` is ignored, because it only says which end called `bind`.
        #
        # @return [Hash] what `Connection` wants to know about the peer
        def handshake!(io, socket_type:, identity:, metadata: nil, **)
          @session = nil
          properties = { "Socket-Type" => socket_type, "Identity" => identity }
          properties.update(metadata.to_h) if metadata
          @session = @role.handshake(io, properties, &@admit)
          @session.max_message_size = @max_message_size
          describe(@session.peer)
        rescue Blake3ZMQ::Error => e
          # From OMQ 0.29, this class stops a refused client from reconnecting.
          fatal = e.is_a?(Blake3ZMQ::Refused) && ZMTP.const_defined?(:FatalHandshakeError)
          raise fatal ? FatalHandshakeError : Error, e.message
        end

        # @return [String] the whole frame
        def encrypt(body, more: false, command: false) = (@session || unready).encrypt(body, more:, command:)

        # @param frame [Codec::Frame]
        # @return [Codec::Frame]
        def decrypt(frame)
          more = frame.more?
          command = frame.command?
          body = (@session || unready).decrypt(frame.body, more:, command:)
          # OMQ meets a PING that lacks its TTL with a NoMethodError.
          raise Error, "PING is cut short" if command && body.bytesize < 7 && body.start_with?("\x04PING")

          Codec::Frame.new(body, more:, command:)
        rescue Blake3ZMQ::Error => e
          raise Error, e.message
        end

        # Drops the connection's keys.
        #
        # @api private
        def close
          @session = nil
          @closed = true
        end

        def encrypted? = true

        def wire_overhead = Blake3ZMQ::Session::OVERHEAD

        # There is nothing to maintain. Given a task here, `bind` would hang outside an `Async` block.
        def maintenance = nil

        def inspect = "#<#{self.class} #{@role.is_a?(Blake3ZMQ::Server) ? 'server' : 'client'}>"

        private

        def initialize_copy(original)
          super
          reset
        end

        def reset = @session = @max_message_size = @closed = nil

        # A RADIO socket may still write to a closed connection. It rescues only the errors of a closed
        # IO, so that case must raise IOError.
        def unready
          raise IOError, "the connection is closed" if @closed

          raise Error, "the BLAKE3 handshake has not finished"
        end

        def describe(peer)
          properties = peer.properties
          { peer_socket_type: properties["Socket-Type"], peer_identity: properties["Identity"] || "",
            peer_properties: properties, peer_public_key: peer.public_key,
            peer_major: peer.major, peer_minor: peer.minor }
        end
      end
    end
  end
end
