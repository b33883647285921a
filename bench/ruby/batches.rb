# frozen_string_literal: true

# Times batches of 1,000 messages, beside a loop over each library's single call.
#
#   [OLD_GEM=/path/to/lib] ruby -I ruby/lib bench/ruby/batches.rb

require "chacha20blake3"
require "openssl"
require_relative "rivals"

COUNT = 1000
CORES = ChaCha20Blake3.threads
CIPHER = ChaCha20Blake3::Cipher.new(ChaCha20Blake3.generate_key)

# A timer whose count is of messages, rounded up to whole batches.
def batch(operation, size, threads)
  inputs = Array.new(COUNT) { Random.bytes(size) }
  inputs = CIPHER.seal_many(inputs) if operation == "open"
  lambda do |count|
    ChaCha20Blake3.threads = threads
    batches = count.fdiv(COUNT).ceil
    Harness.time(batches) { CIPHER.public_send(:"#{operation}_many", inputs) } * count / (batches * COUNT)
  end
end

loops = { "Ours, one at a time" => Rivals::Ours.new(1),
          "OpenSSL AES-256-GCM" => Rivals::OpenSsl.new("aes-256-gcm"), **Rivals.old_gem }

# The peers are given a nonce, which is their quickest call. Ours draws one for each message.
{ "seal" => "encrypt", "open" => "decrypt" }.to_a.product([64, 1024]) do |(operation, single), size|
  timers = { "Ours" => batch(operation, size, CORES), "Ours, 1 thread" => batch(operation, size, 1),
             **loops.transform_values { _1.timer(single, size, 0) } }
  Harness.record("Ruby #{RUBY_VERSION[/\d+\.\d+/]}: batches of 1,000, for each message", timers,
                 row: "`#{operation}_many`, #{size} B")
end
