# frozen_string_literal: true

# Seals a file's bytes, opens them, shows a changed byte being refused, and times the cipher.
#
#   ruby -I ruby/lib examples/demo.rb [FILE]

require "chacha20blake3"

path = ARGV.fetch(0) { File.expand_path("../README.md", __dir__) }
name = File.basename(path)
contents = File.binread(path)
cipher = ChaCha20Blake3::Cipher.new(ChaCha20Blake3.generate_key)

sealed = cipher.seal(contents, aad: name)
puts "Sealed #{name}: #{contents.bytesize} bytes became #{sealed.bytesize}."

abort "The opened bytes differ from the file." unless cipher.open(sealed, aad: name) == contents
puts "Opened it: the bytes are the file's."

middle = sealed.bytesize / 2
sealed.setbyte(middle, sealed.getbyte(middle) ^ 1)
begin
  cipher.open(sealed, aad: name)
  abort "A changed message was accepted."
rescue ChaCha20Blake3::DecryptionError => e
  puts "Changed one bit of byte #{middle}: refused with #{e.class} (#{e.message})."
end

puts "Backend: #{ChaCha20Blake3.backend}. Threads: #{ChaCha20Blake3.threads}."
{ "1 KiB" => 1 << 10, "64 KiB" => 64 << 10, "16 MiB" => 16 << 20 }.each do |label, size|
  message = Random.bytes(size)
  calls = (256 << 20) / size
  started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  calls.times { cipher.seal(message) }
  seconds = Process.clock_gettime(Process::CLOCK_MONOTONIC) - started
  puts "Sealing #{label} messages: #{(calls * size / seconds / 1e6).round} MB/s."
end
