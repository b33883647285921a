# frozen_string_literal: true

# Closes the ways in which OMQ would send plaintext from a socket that has our mechanism.

module Protocol
  module ZMTP
    # RADIO writes unencrypted frames to any connection that does not answer `curve?` with true.
    class Connection
      def curve? = encrypted?
    end
  end
end

module OMQ
  module Blake3ZMQ
    # OMQ's other backends and transports ignore a mechanism that they do not know.
    module SocketGuard
      # Those that run the mechanism, and the two whose messages never leave the process.
      SCHEMES = %w[tcp ipc lz4+tcp zstd+tcp inproc ruby].freeze

      def bind(endpoint, ...)
        guard_blake3zmq(endpoint)
        super
      end

      def connect(endpoint, ...)
        guard_blake3zmq(endpoint)
        super
      end

      def mechanism=(mechanism)
        if @attached_without_blake3zmq && mechanism.is_a?(Protocol::ZMTP::Mechanism::Blake3)
          raise ArgumentError,
                "set the BLAKE3 mechanism before bind or connect: it cannot protect earlier ones"
        end

        super
      end

      private

      def guard_blake3zmq(endpoint)
        return @attached_without_blake3zmq = true unless mechanism.is_a?(Protocol::ZMTP::Mechanism::Blake3)
        unless engine.is_a?(OMQ::Engine)
          raise ArgumentError, "the BLAKE3 mechanism needs backend: :ruby; #{engine.class} would not encrypt"
        end
        return if SCHEMES.include?(endpoint[%r{\A([^:]+)://}, 1])

        raise ArgumentError, "the BLAKE3 mechanism cannot encrypt #{endpoint}; use tcp:// or ipc://"
      end
    end
  end
end

OMQ::Socket.prepend OMQ::Blake3ZMQ::SocketGuard
