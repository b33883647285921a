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

        @suite = Suite.for(crypto)
        @secret_key = @suite.key_pair(public_key, secret_key)
        @public_key = @secret_key.public_key.to_s
      end

      # @param (see Client#handshake)
      # @yieldparam public_key [Crypto::PublicKey] the client's, once it has proved that it holds the secret
      # @yieldreturn [Boolean] whether to admit the client; without a block, all are admitted
      # @return [Session]
      # @raise [Error]
      def handshake(io, properties, &)
        ServerHandshake.new(@suite, properties, @public_key, @secret_key).run(io, &)
      end
    end

    # The server's side of one handshake.
    class ServerHandshake < Handshake
      HELLO = "a2a32x96a*"
      HELLO_SIZE = 226
      VOUCH_SIZE = 64 + Session::OVERHEAD
      CREDENTIALS = "a32a#{VOUCH_SIZE}a*".freeze
      MIN_INITIATE_SIZE = Suite::COOKIE_SIZE + 32 + VOUCH_SIZE + Session::OVERHEAD
      REFUSAL = "client key not authorized".then { Wire.command("ERROR", [_1.size, _1].pack("Ca*")).freeze }

      def initialize(suite, properties, public_key, secret_key)
        super(suite, properties)
        @public_key = public_key
        @secret_key = secret_key
        @ephemeral = @client_ephemeral = @cookie = @properties = nil
      end

      def run(io, &authenticator)
        greet(exchange(io, Wire::SERVER_GREETING, "before the greeting") { Wire.read_greeting(io) })
        hello = receive(io, "before HELLO")
        initiate = exchange(io, welcome(hello), "before INITIATE") { Wire.read_command(io) }
        client_key = identify(initiate)
        authenticate(io, client_key, authenticator) if authenticator
        exchange(io, ready, "before READY")
        session(@dh2, TO_CLIENT, TO_SERVER, client_key, @properties)
      ensure
        @ephemeral = @cookie = @dh2 = nil
      end

      def greet(greeting)
        @version = Wire.check_greeting(greeting, server: false)
        start(greeting, Wire::SERVER_GREETING)
      end

      def welcome(hello)
        dh1 = open_hello(hello)
        record(hello)
        @ephemeral = @suite.generate
        @cookie = @suite.seal_cookie(@client_ephemeral + @suite.secret_bytes(@ephemeral) + @transcript)
        box = @suite.seal_box("WELCOME", dh1, @transcript, @ephemeral.public_key.to_s + @cookie)
        record(Wire.command("WELCOME", box))
      end

      # INITIATE is opened under the transcript of this connection, with its fresh WELCOME, and never
      # under one rebuilt from the cookie. That is what stops a recording from being played again.
      #
      # @return [Crypto::PublicKey] the client's permanent key
      def identify(initiate)
        box = after_cookie(expect("INITIATE", initiate, MIN_INITIATE_SIZE))
        @dh2 = @suite.agree(@ephemeral, @client_ephemeral)
        client_key, vouch, metadata = open_bound("INITIATE", @dh2, box).unpack(CREDENTIALS)
        check_vouch(vouch, @suite.agree(@ephemeral, client_key))
        @properties = Metadata.decode(metadata)
        record(initiate)
        @suite.public_key(client_key)
      end

      def ready = record(Wire.command("READY", seal_bound("READY", @dh2, @metadata)))

      private

      # @return [String] dh1
      def open_hello(hello)
        version, @client_ephemeral, box = expect("HELLO", hello, HELLO_SIZE, HELLO_SIZE).unpack(HELLO)
        raise Error, "HELLO has the unknown version #{version.bytes.join('.')}" if version != HELLO_VERSION

        dh1 = @suite.agree(@secret_key, @client_ephemeral)
        return dh1 if @suite.open_box("HELLO", dh1, @client_ephemeral, box)

        raise Error, "HELLO failed to authenticate: the client's server_key is probably not this server's key"
      end

      # The cookie holds only what this object still has, so it is compared and not opened. The time
      # that takes tells nothing, because a cookie is no secret and a connection gets one try.
      def after_cookie(data)
        return data.byteslice(Suite::COOKIE_SIZE, data.bytesize) if data.start_with?(@cookie)

        raise Error, "the cookie was changed, or was not sent on this connection"
      end

      def check_vouch(vouch, dh3)
        return if @suite.open_box("VOUCH", dh3, dh3, vouch) == @client_ephemeral + @public_key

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
