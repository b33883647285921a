# frozen_string_literal: true

# The Ruby side of test_languages.py, which describes the protocol.

require "chacha20blake3"

$stdin.each_line(chomp: true) do |line|
  call, algorithm, key, *fields = line.split(/ /, -1)
  key = ChaCha20Blake3.decode_key(key)
  nonce, aad, data = fields.map { [_1].pack("H*") }
  kind, method = call.split(".")
  receiver = case kind
             when "cipher" then ChaCha20Blake3::Cipher.new(key, algorithm:)
             when "ring" then ChaCha20Blake3::Keyring.new({ 258 => key }, current: 258, algorithm:)
             when "stream" then ChaCha20Blake3::Stream.new(key, nonce)
             end
  arguments = call.match?(/cipher\...crypt/) ? [nonce, data] : [data]
  puts receiver.public_send(method, *arguments, aad:).unpack1("H*")
end
