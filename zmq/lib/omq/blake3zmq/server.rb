# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # A server's keys, for any number of connections. Threads can share it.
    class Server
      include SecretHolder

      # @param public_key [String, Crypto::PublicKey]
      # @param secret_key [String, Crypto::PrivateKey]
      # @param crypto [Module] a backend like {Crypto}
      # @raise [ArgumentError] if the keys are not a pair, or there is a block
      def initialize(public_key:, secret_key:, crypto: Crypto, &block)
        raise ArgumentError, "a block here would admit every client: give it to handshake" if block

        @suite = Suite.new(crypto)
        @secret_key = @suite.key_pair(public_key, secret_key)
      end

      # @param (see Client#handshake)
      # @yieldparam public_key [Crypto::PublicKey] the client's, once it has proved that it holds the secret
      # @yieldreturn [Boolean] whether to admit the client; without a block, all are admitted
      # @return [Session]
      # @raise [Error]
      def handshake(io, properties, &)
        ServerHandshake.new(@suite, properties, @secret_key).run(io, &)
      end
    end

    # The server's side of one handshake.
    class ServerHandshake < Handshake
      HELLO_SIZE = 226
      VOUCH_SIZE = 64 + Session::OVERHEAD
      INITIATE_SIZES = ((Cookie::SIZE + 32 + VOUCH_SIZE + Session::OVERHEAD)..)
      REFUSAL = "client key not authorized".then { Wire.command("ERROR", [_1.size, _1].pack("Ca*")).freeze }

      def initialize(suite, properties, secret_key)
        super(suite, properties)
        @secret_key = secret_key
      end

      def run(io, &authenticator)
        greet(exchange(io, Wire::SERVER_GREETING, "before the greeting") { Wire.read_greeting(io) })
        hello = exchange(io, "", "before HELLO") { Wire.read_command(io) }
        initiate = exchange(io, welcome(hello), "before INITIATE") { Wire.read_command(io) }
        client_key = identify(initiate)
        authenticate(io, client_key, authenticator) if authenticator
        exchange(io, ready, "before READY")
        session(@dh2, DIRECTIONS.reverse, client_key, @properties)
      ensure
        @cookie = @dh2 = nil
      end

      def greet(greeting)
        @version = Wire.check_greeting(greeting, server: false)
        start(greeting, Wire::SERVER_GREETING)
      end

      def welcome(hello)
        client_ephemeral, dh1 = open_hello(hello)
        record(hello)
        ephemeral = @suite.crypto::PrivateKey.generate
        @cookie = Cookie.new(@suite)
        cookie = @cookie.seal(client_ephemeral + ephemeral.to_s + @transcript)
        box = @suite.seal_box("WELCOME", dh1, @transcript, ephemeral.public_key.to_s + cookie)
        record(Wire.command("WELCOME", box))
      end

      # INITIATE is opened under the transcript of this connection, with its fresh WELCOME, and never
      # under one rebuilt from the cookie. That is what stops a recording from being played again.
      #
      # @return [Crypto::PublicKey] the client's permanent key
      def identify(initiate)
        cookie, box = expect("INITIATE", initiate, INITIATE_SIZES).unpack("a#{Cookie::SIZE}a*")
        client_ephemeral, ephemeral = redeem(cookie)
        @dh2 = @suite.agree(ephemeral, client_ephemeral)
        client_key, vouch, metadata = open_bound("INITIATE", @dh2, box).unpack("a32a#{VOUCH_SIZE}a*")
        check_vouch(vouch, @suite.agree(ephemeral, client_key), client_ephemeral)
        @properties = Metadata.decode(metadata)
        record(initiate)
        @suite.crypto::PublicKey.new(client_key)
      end

      def ready = record(Wire.command("READY", seal_bound("READY", @dh2, @metadata)))

      private

      def open_hello(hello)
        version, client_ephemeral, box = expect("HELLO", hello, HELLO_SIZE..HELLO_SIZE).unpack("a2a32x96a*")
        raise Error, "HELLO has the unknown version #{version.bytes.join('.')}" if version != HELLO_VERSION

        dh1 = @suite.agree(@secret_key, client_ephemeral)
        return [client_ephemeral, dh1] if @suite.open_box("HELLO", dh1, client_ephemeral, box)

        raise Error, "HELLO failed to authenticate: the client's server_key is probably not this server's key"
      end

      # Its key has sealed only one cookie, so the h1 in a genuine one needs no check.
      def redeem(cookie)
        client_ephemeral, ephemeral = @cookie.open(cookie).unpack("a32a32")
        [client_ephemeral, @suite.crypto::PrivateKey.new(ephemeral)]
      end

      def check_vouch(vouch, dh3, client_ephemeral)
        return if @suite.open_box("VOUCH", dh3, dh3, vouch) == client_ephemeral + @secret_key.public_key.to_s

        raise Error, "the client's vouch does not prove that it holds its key"
      end

      def authenticate(io, client_key, authenticator)
        admitted = authenticator.call(client_key)
      rescue SystemExit, SignalException, NoMemoryError, *(::Async::Stop if defined?(::Async::Stop))
        raise
      rescue Exception => e # rubocop:disable Lint/RescueException -- any other would end every connection
        refuse(io, "the authenticator raised #{e.class} (#{e.message})")
      else
        refuse(io, "the authenticator does not admit #{client_key.inspect}") unless admitted
      end

      # The reason stays here: the client learns only that it was refused.
      def refuse(io, reason)
        exchange(io, REFUSAL, "as the client was refused: #{reason}")
        raise Error, "client refused: #{reason}"
      end
    end
    private_constant :ServerHandshake
  end
end
