# frozen_string_literal: true

require "io/wait"
require "socket"

# Plain ZMTP messages over a socket, for driving the protocol without OMQ.
class Link
  Frame = Struct.new(:body, :more, :command)

  attr_accessor :session

  def initialize(socket)
    @socket = socket
  end

  def read_exactly(size)
    bytes = "".b
    while bytes.bytesize < size
      @socket.wait_readable(10) or raise "the peer has been silent for ten seconds"
      bytes << @socket.readpartial(size - bytes.bytesize)
    end
    bytes
  end

  def write(bytes) = @socket.write(bytes)

  def flush = nil

  def close = @socket.close

  def send_message(parts)
    parts.each.with_index(1) { |part, count| write(session.encrypt(part, more: count < parts.size)) }
  end

  def send_command(name, data = "") = write(session.encrypt(name.size.chr + name + data, command: true))

  def read_frame
    flags = read_exactly(1).ord
    size = flags.anybits?(2) ? read_exactly(8).unpack1("Q>") : read_exactly(1).ord
    more, command = [1, 4].map { flags.anybits?(_1) }
    Frame.new(session.decrypt(read_exactly(size), more:, command:), more, command)
  end

  def receive_message
    parts = []
    loop do
      frame = read_frame
      next if frame.command

      parts << frame.body
      return parts unless frame.more
    end
  end
end
