# frozen_string_literal: true

# The Ruby side of test_file_languages.py: each line is `verb algorithm kind source destination`.

require "chacha20blake3"

identity = ChaCha20Blake3::Identity.load("identity")
shared = { "key" => { key: ChaCha20Blake3.load_key("key") },
           "passphrase" => { passphrase: File.read("passphrase", encoding: "UTF-8") } }

$stdin.each_line do |line|
  verb, algorithm, kind, *paths = line.split
  if verb == "encrypt"
    secret = shared.fetch(kind) { { recipients: [identity.recipient] } }
    ChaCha20Blake3.encrypt_file(*paths, aad: "context", algorithm:, **secret)
  else
    ChaCha20Blake3.decrypt_file(*paths, aad: "context", **shared.fetch(kind) { { identity: } })
  end
end
