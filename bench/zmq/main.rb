# frozen_string_literal: true

# Times BLAKE3ZMQ: through OMQ's interface if this Ruby can load it, and always without.
#
#   [OLD_ZMQ=/load:/path] ruby -I ruby/lib -I zmq/lib bench/zmq/main.rb
#
# OLD_ZMQ is the load path of omq-blake3zmq 0.3.0 and of the gems that it needs, built for this Ruby.

require "omq/blake3zmq/protocol"
require_relative "rivals"

def loads?(feature)
  require feature
  true
rescue LoadError
  Harness.note "BLAKE3ZMQ: #{feature} is left out of Ruby #{RUBY_VERSION}, which cannot load it."
  false
end

rivals = {}
if loads?("omq")
  require "omq/blake3zmq"
  Harness.note "BLAKE3ZMQ: protocol-zmtp #{Protocol::ZMTP::VERSION}, async #{Async::VERSION}."
  rivals["Ours"] = ZmqRivals::Mechanism.new
end
rivals["Ours, without OMQ"] = ZmqRivals::Bare.new
if (path = ENV.fetch("OLD_ZMQ", nil))
  rivals["Old mechanism"] = Harness::Subprocess.new(RbConfig.ruby, "-I", path, File.join(__dir__, "old.rb"))
end
ciphers = loads?("rbnacl") ? rivals.merge("RbNaCl Box" => ZmqRivals::Box.new) : rivals.dup
# What OMQ's connection and the socket cost by themselves.
if rivals.key?("Ours")
  null = Protocol::ZMTP::Mechanism::Null.new
  rivals["NULL, unencrypted"] = ZmqRivals::Mechanism.new(null, null)
end

title = "Ruby #{RUBY_VERSION[/\d+\.\d+/]}: BLAKE3ZMQ"
[64, 1 << 10, 16 << 10, 256 << 10].each do |size|
  timers = ciphers.transform_values { _1.timer("frame", size) }
  Harness.record("#{title} frame, encrypt plus decrypt", timers, bytes: size)
end
{ "Handshake" => [0, 0], "Handshake and 1,000 × 64 B" => [1000, 64],
  "Handshake and 1,000 × 1 KiB" => [1000, 1 << 10],
  "Handshake and 1,000 × 64 KiB" => [1000, 64 << 10] }.each do |row, (count, size)|
  timers = rivals.transform_values { _1.timer("connection", size, count) }
  unencrypted = timers["NULL, unencrypted"]
  timers["Floor: NULL plus X25519"] = ZmqRivals.floor(unencrypted) if unencrypted && count.zero?
  Harness.record("#{title} connection, both ends, over a UNIX socket", timers, row:)
end
