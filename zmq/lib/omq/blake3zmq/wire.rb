# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # The parts of ZMTP 3.1 that the mechanism must handle as raw bytes, to hash or authenticate them.
    module Wire
      MORE = 1
      LONG = 2
      COMMAND = 4
      # Bounds what a stranger can make us read.
      MAX_COMMAND_SIZE = 64 << 10

      MECHANISM = "BLAKE3"
      GREETING = "Cx8CCCZ20Cx31"
      CLIENT_GREETING, SERVER_GREETING =
        [0, 1].map { [0xFF, 0x7F, 3, 1, MECHANISM, _1].pack(GREETING).freeze }

      module_function

      def header(size, more, command)
        flags = (more ? MORE : 0) | (command ? COMMAND : 0)
        size < 256 ? [flags, size].pack("CC") : [flags | LONG, size].pack("CQ>")
      end

      def command_header(size) = header(size, false, true)

      # An older peer sends fewer than 64 bytes and waits, so the first 11 are checked on their own.
      def read_greeting(io)
        start = io.read_exactly(11)
        first, last, major = start.unpack("Cx8CC")
        raise Error, "the peer does not speak ZMTP 3" unless first == 0xFF && last == 0x7F && major >= 3

        start + io.read_exactly(53)
      end

      # @return [Array(Integer, Integer)] the peer's major and minor version
      def check_greeting(greeting, server:)
        _, _, major, minor, mechanism, role = greeting.unpack(GREETING)
        unless mechanism == MECHANISM
          raise Error, "the peer uses the #{mechanism.dump} mechanism, and this socket uses #{MECHANISM.dump}"
        end
        raise Error, "both ends are BLAKE3 #{server ? 'clients' : 'servers'}" unless (role == 1) == server

        [major, minor]
      end

      # @return [String] a handshake command's whole frame
      def command(name, data)
        size = check_size(1 + name.bytesize + data.bytesize)
        [command_header(size), name.bytesize, name, data].pack("a*Ca*a*")
      end

      # @return [String] the next handshake command's whole frame
      def read_command(io)
        head = io.read_exactly(2)
        long = head.getbyte(0).anybits?(LONG)
        head += io.read_exactly(7) if long
        size = check_size(head.unpack1(long ? "xQ>" : "xC"))
        raise Error, "expected a handshake command, got another frame" unless head == command_header(size)

        head + io.read_exactly(size)
      end

      # @return [Array(String, String)] the name and the data in a result of {read_command}
      def parse_command(frame)
        start = frame.getbyte(0).anybits?(LONG) ? 10 : 3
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
