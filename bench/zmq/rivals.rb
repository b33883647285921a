# frozen_string_literal: true

require "socket"
require_relative "../ruby/harness"

# Each rival's `timer(work, size, ...)` times `frame` or `connection` on messages of `size` bytes.
# Making and closing a connection's sockets is off the clock.
module ZmqRivals
  # Both ends have permanent keys.
  class Rival
    def timer(work, size, *arguments) = public_send(work, Random.bytes(size), *arguments)

    private

    def keys
      server, client = Array.new(2) do
        key = OMQ::Blake3ZMQ::Crypto::PrivateKey.generate
        { public_key: key.public_key.to_s, secret_key: key.to_s }
      end
      [{ server_key: server[:public_key], **client }, server]
    end

    def header_size(body) = body.bytesize + 32 > 255 ? 9 : 2

    def check(sent, received) = sent == received || raise("the message did not arrive")
  end

  # `Protocol::ZMTP::Mechanism::Blake3`, ours or the old one, or another pair, as OMQ calls them.
  class Mechanism < Rival
    def initialize(*mechanisms)
      super()
      @mechanisms = mechanisms.empty? ? blake3(*keys) : mechanisms
    end

    def frame(body)
      sender, receiver = @mechanisms.map(&:dup)
      Sync { converse([sender, receiver], body, 1) }
      skip = header_size(body)
      Harness.timer do
        wire = sender.encrypt(body)
        receiver.decrypt(Protocol::ZMTP::Codec::Frame.new(wire.byteslice(skip, wire.bytesize)))
      end
    end

    def connection(body, messages)
      ->(count) { Sync { count.times.sum { converse(@mechanisms.map(&:dup), body, messages) } } }
    end

    private

    def blake3(client, server)
      Protocol::ZMTP::Mechanism::Blake3.then { [_1.client(**client), _1.server(**server)] }
    end

    # Returns the seconds from the first byte of the greetings to the last message.
    def converse(mechanisms, body, messages)
      push, pull = UNIXSocket.pair.zip(mechanisms, %w[PUSH PULL]).map do |socket, mechanism, socket_type|
        Protocol::ZMTP::Connection.new(IO::Stream::Buffered.new(socket), socket_type:, mechanism:)
      end
      Harness.time(1) do
        sending = Async { send_all(push, body, messages) }
        receive_all(pull, body, messages)
        sending.wait
      end
    ensure
      # Closing a connection itself would drop the keys that `frame` goes on to use.
      [push, pull].each { _1.io.close }
    end

    def receive_all(pull, body, messages)
      pull.handshake!
      messages.times { check(body, pull.receive_message[0]) }
    end

    def send_all(push, body, messages)
      push.handshake!
      messages.times { push.send_message([body]) }
    end
  end

  # Our protocol classes, with a thread at each end of a plain socket.
  class Bare < Rival
    # The one method that a socket lacks.
    module Exact
      def read_exactly(size) = read(size).tap { raise EOFError unless _1&.bytesize == size }
    end

    def initialize
      super
      client, server = keys
      @client = OMQ::Blake3ZMQ::Client.new(**client)
      @server = OMQ::Blake3ZMQ::Server.new(**server)
    end

    def frame(body)
      sender, receiver = with_sockets { converse(*_1, body, 1) }
      skip = header_size(body)
      Harness.timer do
        wire = sender.encrypt(body)
        receiver.decrypt(wire.byteslice(skip, wire.bytesize))
      end
    end

    def connection(body, messages)
      lambda do |count|
        count.times.sum { with_sockets { |pair| Harness.time(1) { converse(*pair, body, messages) } } }
      end
    end

    private

    def with_sockets
      yield pair = UNIXSocket.pair.each { _1.extend(Exact) }
    ensure
      pair.each(&:close)
    end

    def converse(push, pull, body, messages)
      sending = Thread.new { send_all(push, body, messages) }
      receiver = @server.handshake(pull, { "Socket-Type" => "PULL" })
      messages.times { check(body, receiver.decrypt(read_body(pull))) }
      [sending.value, receiver]
    end

    def send_all(push, body, messages)
      sender = @client.handshake(push, { "Socket-Type" => "PUSH" })
      messages.times { push.write(sender.encrypt(body)) }
      sender
    end

    def read_body(socket)
      long = socket.readbyte.anybits?(2)
      socket.read_exactly(long ? socket.read_exactly(8).unpack1("Q>") : socket.readbyte)
    end
  end

  # What no BLAKE3ZMQ handshake can do without: an unencrypted one, two new keys and six agreements.
  def self.floor(unencrypted)
    keys = OMQ::Blake3ZMQ::Crypto::PrivateKey
    peer = keys.generate.public_key
    x25519 = Harness.timer { 2.times { keys.generate.then { |key| 3.times { key.diffie_hellman(peer) } } } }
    ->(count) { unencrypted.call(count) + x25519.call(count) }
  end

  # The cipher under CurveZMQ, with no framing.
  class Box < Rival
    def frame(body)
      box = RbNaCl::Box.new(RbNaCl::PrivateKey.generate.public_key, RbNaCl::PrivateKey.generate)
      nonce = Random.bytes(24)
      Harness.timer { box.decrypt(nonce, box.encrypt(nonce, body)) }
    end
  end
end
