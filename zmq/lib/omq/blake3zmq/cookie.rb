# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # The key of one connection's cookie. A cookie holds the server's ephemeral secret, so a key that
    # outlived its handshake would let the server's memory open a recording of that connection.
    class Cookie
      include SecretHolder

      SIZE = 152

      def initialize(suite)
        @crypto = suite.crypto
        @cipher = suite.cookie_cipher(@crypto.random_bytes(32))
      end

      def seal(text)
        nonce = @crypto.random_bytes(Suite::NONCE_SIZE)
        nonce + @cipher.encrypt(nonce, text, aad: "COOKIE")
      end

      def open(cookie)
        @cipher.decrypt(*cookie.unpack("a#{Suite::NONCE_SIZE}a*"), aad: "COOKIE")
      rescue @crypto::CryptoError
        raise Error, "the cookie was changed, or was not sent on this connection"
      end
    end
  end
end
