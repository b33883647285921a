# frozen_string_literal: true

# Sends messages from one process to another over a socket, in an order that cannot be changed.

require "chacha20blake3"
require "socket"

key = ChaCha20Blake3.generate_key # Both ends know it in advance.
near, far = UNIXSocket.pair

sender = fork do
  # A fresh nonce for each connection. It is no secret, so it goes first, in the clear.
  nonce = ChaCha20Blake3.generate_nonce
  stream = ChaCha20Blake3::Stream.new(key, nonce)
  far.write(nonce)
  # A Stream cannot tell that its last messages were cut off, so an empty one marks the end.
  ["one", "two", "three", ""].each do |message|
    frame = stream.encrypt(message)
    far.write([frame.bytesize].pack("n"), frame)
  end
end
far.close

stream = ChaCha20Blake3::Stream.new(key, near.read(ChaCha20Blake3::NONCE_SIZE))
loop do
  length = near.read(2)&.unpack1("n") or abort "The connection was cut short."
  message = stream.decrypt(near.read(length))
  break if message.empty?

  puts "Message #{stream.message_index}: #{message}"
end
Process.wait(sender)
