# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # Seals a server's half-open handshakes under keys that rotate on use, so no timer has to run.
    class Cookies
      SIZE = 152
      PERIOD = 60
      MONOTONIC = -> { Process.clock_gettime(Process::CLOCK_MONOTONIC) }

      def initialize(suite, clock)
        @suite = suite
        @clock = clock
        @lock = Mutex.new
        @started = clock.call
        @by_period = {}
      end

      def seal(text)
        nonce = @suite.crypto.random_bytes(Suite::NONCE_SIZE)
        nonce + ciphers.first.encrypt(nonce, text, aad: "COOKIE")
      end

      def open(cookie)
        nonce, box = cookie.unpack("a#{Suite::NONCE_SIZE}a*")
        ciphers.each do |cipher|
          return cipher.decrypt(nonce, box, aad: "COOKIE")
        rescue @suite.crypto::CryptoError
          next
        end
        raise Error, "the cookie has expired, or was changed"
      end

      def inspect = "#<#{self.class}>"

      private

      # This period's cipher, then the last period's if it had one.
      def ciphers
        @lock.synchronize do
          period = (@clock.call - @started).div(PERIOD)
          @by_period = { period => new_cipher, **@by_period.slice(period - 1) } unless @by_period.key?(period)
          @by_period.values
        end
      end

      def new_cipher = @suite.cookie_cipher(@suite.crypto.random_bytes(32))
    end
  end
end
