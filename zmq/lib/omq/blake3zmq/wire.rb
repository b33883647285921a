# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # The parts of ZMTP 3.1 that the mechanism must handle as raw bytes, to hash or authenticate them.
    module Wire
      LONG = 2
      COMMAND = 4
      # Bounds what a stranger can make us read.
      MAX_COMMAND_SIZE = 64 << 10

      MECHANISM = "BLAKE3"
      VERSION = [3, 1].freeze
      GREETING = "Cx8CCCZ20Cx31"
      CLIENT_GREETING, SERVER_GREETING =
        [0, 1].map { [0xFF, 0x7F, *VERSION, MECHANISM, _1].pack(GREETING).freeze }

      module_function

      # An older peer sends fewer than 64 bytes and waits, so the first 11 are checked on their own.
      def read_greeting(io)
        start = io.read_exactly(11)
        unless start.getbyte(0) == 0xFF && start.getbyte(9) == 0x7F && start.getbyte(10) >= 3
          raise Error, "the peer does not speak ZMTP 3"
        end

        start + io.read_exactly(53)
      end

      # @return [Array(Integer, Integer)] the peer's major and minor version
      def check_greeting(greeting, server:)
        return VERSION if greeting == (server ? SERVER_GREETING : CLIENT_GREETING)

        _, _, major, minor, mechanism, role = greeting.unpack(GREETING)
        unless mechanism == MECHANISM
          raise Error, "the peer uses the #{mechanism.dump} mechanism, and this socket uses #{MECHANISM.dump}"
        end
        raise Error, "both ends are BLAKE3 #{server ? 'clients' : 'servers'}" unless (role == 1) == server

        [major, minor]
      end

      # @return [String] a handshake command's whole frame
      def command(name, data)
        check_size(1 + name.bytesize + data.bytesize)
        ChaCha20Blake3::Zmtp.command(name, data)
      end

      # @return [String] the next handshake command's whole frame
      def read_command(io)
        head = io.read_exactly(2)
        return head + io.read_exactly(head.getbyte(1)) if head.getbyte(0) == COMMAND

        if head.getbyte(0) == COMMAND | LONG
          head += io.read_exactly(7)
          size = check_size(head.unpack1("xQ>"))
          return head + io.read_exactly(size) if size > 255
        end
        raise Error, "expected a handshake command, got another frame"
      end

      # @return [Array(String, String)] the name and the data in a result of {read_command}
      def parse_command(frame)
        start = frame.getbyte(0) == COMMAND ? 3 : 10
        length = frame.getbyte(start - 1)
        raise Error, "a handshake command is cut short" unless length && start + length <= frame.bytesize

        [frame.byteslice(start, length), frame.byteslice(start + length, frame.bytesize)]
      end

      def check_size(size)
        return size if size <= MAX_COMMAND_SIZE

        raise Error, "a handshake command of #{size} bytes is over the limit of #{MAX_COMMAND_SIZE}"
      end
    end
  end
end
