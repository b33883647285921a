# frozen_string_literal: true

# Closes the ways in which OMQ would send plaintext from a socket that has our mechanism, or let a
# stranger fill its memory, or keep the keys of a connection that has closed.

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
    # Tells the mechanism what OMQ does not: the limit on a message, and that the connection has closed.
    module ConnectionGuard
      # OMQ limits each frame, and holds any number of them for one message. The mechanism adds them up.
      def initialize(io, mechanism: nil, max_message_size: nil, **options)
        @blake3zmq = (mechanism if mechanism.is_a?(Protocol::ZMTP::Mechanism::Blake3))
        @blake3zmq&.max_message_size = (max_message_size ||= Session::DEFAULT_MAX_MESSAGE_SIZE)
        super
      end

      # A socket keeps its first connection for ever, as the value of `peer_connected`.
      def close
        super
      ensure
        @blake3zmq&.close
      end
    end

    # A socket's `mechanism=` and `max_message_size` only forward to its options, which are public too.
    module OptionsGuard
      def mechanism=(mechanism)
        if @blake3zmq_attached && blake3zmq? != mechanism.is_a?(Protocol::ZMTP::Mechanism::Blake3)
          raise ArgumentError, "set or remove the BLAKE3 mechanism before bind or connect, not after"
        end

        super
      end

      # OMQ buffers as much as a frame's header claims, before the tag can be checked.
      def max_message_size = super || (Session::DEFAULT_MAX_MESSAGE_SIZE if blake3zmq?)

      # @api private
      def blake3zmq? = mechanism.is_a?(Protocol::ZMTP::Mechanism::Blake3)

      # @api private
      def blake3zmq_attached! = @blake3zmq_attached = true
    end

    # OMQ's other backends and transports ignore a mechanism that they do not know.
    module SocketGuard
      # Those that run the mechanism, and the two whose messages never leave the process.
      SCHEMES = %w[tcp ipc lz4+tcp zstd+tcp inproc ruby].freeze

      def bind(endpoint, ...) = attach_blake3zmq(endpoint) { super }

      def connect(endpoint, ...) = attach_blake3zmq(endpoint) { super }

      private

      def attach_blake3zmq(endpoint)
        guard_blake3zmq(endpoint) if options.blake3zmq?
        uri = yield
        options.blake3zmq_attached!
        @blake3zmq_reaper ||= reap_blake3zmq(engine.barrier) if options.blake3zmq?
        uri
      end

      # A barrier keeps each finished task until it is waited for, and OMQ never waits on this one.
      # The waiter is itself in the barrier, so it lasts until the socket closes.
      def reap_blake3zmq(barrier)
        Reactor.run { barrier.async(transient: true, annotation: "reaper") { barrier.wait { nil } } }
      end

      def guard_blake3zmq(endpoint)
        unless engine.is_a?(OMQ::Engine)
          raise ArgumentError, "the BLAKE3 mechanism needs backend: :ruby; #{engine.class} would not encrypt"
        end
        return if SCHEMES.include?(endpoint[%r{\A([^:]+)://}, 1])

        raise ArgumentError, "the BLAKE3 mechanism cannot encrypt #{endpoint}; use tcp:// or ipc://"
      end
    end
  end
end

Protocol::ZMTP::Connection.prepend OMQ::Blake3ZMQ::ConnectionGuard
OMQ::Options.prepend OMQ::Blake3ZMQ::OptionsGuard
OMQ::Socket.prepend OMQ::Blake3ZMQ::SocketGuard
