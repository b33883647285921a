# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # What the two ends of one handshake share: the transcript, and the way that commands travel.
    # Each subclass has a method for each command, which takes and returns bytes, and `run` to drive them.
    class Handshake
      include SecretHolder

      HELLO_VERSION = "\x01\x00".b.freeze
      TO_SERVER = "client->server"
      TO_CLIENT = "server->client"

      def initialize(suite, properties)
        @suite = suite
        @metadata = Metadata.encode(properties)
        # Ruby's cache for instance variables works best if the object's set of variables never changes,
        # so each class sets all of its own here.
        @version = @transcript = @dh2 = nil
      end

      private

      def start(client_greeting, server_greeting)
        @transcript = @suite.digest(Suite::PROTOCOL + client_greeting, server_greeting)
      end

      def record(frame)
        @transcript = @suite.digest(@transcript, frame)
        frame
      end

      # @return [String] the data of the command in `frame`
      def expect(name, frame, min_size, max_size = Wire::MAX_COMMAND_SIZE)
        actual, data = Wire.parse_command(frame)
        unexpected(name, actual, data) unless actual == name
        size = data.bytesize
        raise Error, "#{name} has the wrong size: #{size} bytes" if size < min_size || size > max_size

        data
      end

      def unexpected(name, actual, _data) = raise(Error, "expected #{name}, got #{actual.dump}")

      # INITIATE and READY are boxed under the ephemeral secret and the transcript so far.
      def seal_bound(name, secret, text)
        material = secret + @transcript
        @suite.seal_box(name, material, material, text)
      end

      def open_bound(name, secret, box)
        material = secret + @transcript
        @suite.open_box(name, material, material, box) or
          raise Error, "#{name} failed to authenticate: it was changed, or is from another connection"
      end

      def session(secret, outward, inward, public_key, properties)
        material = @transcript + secret
        Session.new(@suite.crypto, @suite.stream(outward, material), @suite.stream(inward, material),
                    Peer.new(public_key, properties, *@version).freeze)
      end

      # Sends `bytes`, and reads the answer with the block.
      def exchange(io, bytes, moment)
        io.write(bytes)
        io.flush
        yield if block_given?
      rescue IOError, SystemCallError
        raise Error, "the connection closed #{moment}"
      end

      def receive(io, moment)
        Wire.read_command(io)
      rescue IOError, SystemCallError
        raise Error, "the connection closed #{moment}"
      end
    end
  end
end
