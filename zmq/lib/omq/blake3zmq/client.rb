# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # A client's keys, for any number of connections.
    class Client
      include SecretHolder

      # Stands for a key that was left out. A nil is more likely a setting that went missing.
      ABSENT = Object.new.freeze
      private_constant :ABSENT

      # @param server_key [String, Crypto::PublicKey]
      # @param public_key [String, Crypto::PublicKey] leave out both keys to make up a pair
      # @param secret_key [String, Crypto::PrivateKey]
      # @param crypto [Module] a backend like {Crypto}
      # @raise [ArgumentError] if a key is nil or will not do, or there is only half of a pair
      def initialize(server_key:, public_key: ABSENT, secret_key: ABSENT, crypto: Crypto)
        @suite = Suite.for(crypto)
        @server_key = @suite.key(:PublicKey, "server_key", server_key)
        @secret_key = own_key(public_key, secret_key)
        @public_key = @secret_key.public_key.to_s
        @suite.agree(@secret_key, @server_key.to_s)
      rescue Error => e
        raise ArgumentError, "server_key: #{e.message}", cause: nil
      end

      # @param io [#read_exactly, #write, #flush] a new connection
      # @param properties [Hash{String => String}] `Socket-Type`, `Identity` and any others
      # @return [Session]
      # @raise [Error]
      def handshake(io, properties)
        ClientHandshake.new(@suite, properties, @public_key, @secret_key, @server_key).run(io)
      end

      private

      def own_key(public_key, secret_key)
        case [public_key, secret_key]
        in [ABSENT, ABSENT] then @suite.generate
        in [ABSENT, _] then raise ArgumentError, "public_key is missing: give both keys of the pair"
        in [_, ABSENT] then raise ArgumentError, "secret_key is missing: give both keys of the pair"
        in [nil, nil] then raise ArgumentError, "both keys are nil: leave them out for an anonymous client"
        else @suite.key_pair(public_key, secret_key)
        end
      end
    end

    # The client's side of one handshake.
    class ClientHandshake < Handshake
      WELCOME_SIZE = 32 + Suite::COOKIE_SIZE + Session::OVERHEAD
      HELLO_PADDING = [].pack("x96").freeze
      HELLO_TEXT = [].pack("x64").freeze

      def initialize(suite, properties, public_key, secret_key, server_key)
        super(suite, properties)
        @public_key = public_key
        @secret_key = secret_key
        @server_key = server_key
        @ephemeral = suite.generate
        @ephemeral_public = @ephemeral.public_key.to_s
        @dh1 = nil
      end

      # HELLO needs nothing from the server, so it goes out with the greeting. That saves a round trip.
      def run(io)
        first = hello
        greet(exchange(io, Wire::CLIENT_GREETING + first, "before the greeting") { Wire.read_greeting(io) })
        record(first)
        welcome = receive(io, "after HELLO: server_key is probably not this server's key")
        finish(exchange(io, initiate(welcome), "before READY") { Wire.read_command(io) })
      end

      def hello
        @dh1 = @suite.agree(@ephemeral, @server_key.to_s)
        box = @suite.seal_box("HELLO", @dh1, @ephemeral_public, HELLO_TEXT)
        Wire.command("HELLO", HELLO_VERSION + @ephemeral_public + HELLO_PADDING + box)
      end

      def greet(greeting)
        @version = Wire.check_greeting(greeting, server: true)
        start(Wire::CLIENT_GREETING, greeting)
      end

      def initiate(welcome)
        box = expect("WELCOME", welcome, WELCOME_SIZE, WELCOME_SIZE)
        text = @suite.open_box("WELCOME", @dh1, @transcript, box) or
          raise Error, "WELCOME failed to authenticate: the handshake was changed, or this is another server"
        record(welcome)
        server_ephemeral, cookie = text.unpack("a32a*")
        @dh2 = @suite.agree(@ephemeral, server_ephemeral)
        record(Wire.command("INITIATE", cookie + seal_bound("INITIATE", @dh2, credentials(server_ephemeral))))
      end

      def finish(ready)
        metadata = open_bound("READY", @dh2, expect("READY", ready, Session::OVERHEAD))
        record(ready)
        session(@dh2, TO_SERVER, TO_CLIENT, @server_key, Metadata.decode(metadata))
      end

      private

      def credentials(server_ephemeral)
        dh3 = @suite.agree(@secret_key, server_ephemeral)
        vouch = @suite.seal_box("VOUCH", dh3, dh3, @ephemeral_public + @server_key.to_s)
        @public_key + vouch + @metadata
      end

      # An ERROR can stand in for either reply. Its reason is a stranger's bytes, so it is escaped.
      def unexpected(name, actual, data)
        return super unless actual == "ERROR"
        raise Error, "ERROR has the wrong size" unless data.getbyte(0) == data.bytesize - 1

        raise Refused, "the server refused this client: #{data.byteslice(1..).dump}"
      end
    end
    private_constant :ClientHandshake
  end
end
