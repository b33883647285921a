# frozen_string_literal: true

# Backups that the machine which makes them cannot read: it holds only a public key.

require "chacha20blake3"

progress = proc { |done, total| $stderr.print "\r#{done} of #{total || '?'} bytes" }

case ARGV
in ["keygen", path]
  identity = ChaCha20Blake3::Identity.generate
  identity.save(path)
  puts identity.recipient
in ["store", recipient, source, destination]
  ChaCha20Blake3.encrypt_file(source, destination, recipients: [recipient], &progress)
  $stderr.print "\n"
in ["restore", path, source, destination]
  ChaCha20Blake3.decrypt_file(source, destination, identity: ChaCha20Blake3::Identity.load(path), &progress)
  $stderr.print "\n"
else
  abort "usage: backup.rb keygen IDENTITY | store RECIPIENT FROM TO | restore IDENTITY FROM TO"
end
