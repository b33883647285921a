# frozen_string_literal: true

# Times batches of 1,000 messages, beside a loop over each library's single call. Each draws a nonce
# for every message, and builds the whole of it.
#
#   [OLD_GEM=/path/to/lib] ruby -I ruby/lib bench/ruby/batches.rb

require "chacha20blake3"
require "openssl"
require_relative "rivals"

COUNT = 1000
CORES = ChaCha20Blake3.threads

# A timer whose count is of messages, rounded up to whole batches.
def batch(algorithm, operation, size, threads)
  cipher = ChaCha20Blake3::Cipher.new(ChaCha20Blake3.generate_key(algorithm:), algorithm:)
  inputs = Array.new(COUNT) { Random.bytes(size) }
  inputs = cipher.seal_many(inputs) if operation == "open"
  lambda do |count|
    ChaCha20Blake3.threads = threads
    batches = count.fdiv(COUNT).ceil
    Harness.time(batches) { cipher.public_send(:"#{operation}_many", inputs) } * count / (batches * COUNT)
  end
end

peers = { "OpenSSL AES-256-GCM" => Rivals::OpenSsl.new("aes-256-gcm"), **Rivals.old_gem }

%w[chacha20-blake3 aegis-256x4].product(%w[seal open], [64, 1024]) do |algorithm, operation, size|
  loops = { "Ours, one at a time" => Rivals::Ours.new(1, algorithm:), **peers }
  timers = { "Ours" => batch(algorithm, operation, size, CORES),
             "Ours, 1 thread" => batch(algorithm, operation, size, 1),
             **loops.transform_values { _1.timer(operation, size, 0) } }
  Harness.record("Ruby #{RUBY_VERSION[/\d+\.\d+/]}: batches of 1,000, for each message", timers,
                 row: "#{algorithm}, `#{operation}_many`, #{size} B")
end
