# frozen_string_literal: true

require "minitest/autorun"
require "open3"
require "objspace"
require "pp" # rubocop:disable Lint/RedundantRequireStatement -- for pretty_inspect
require "tmpdir"
require "yaml"
require "omq/blake3zmq/protocol"
require_relative "link"

class ZmqTest < Minitest::Test
  Blake3ZMQ = OMQ::Blake3ZMQ
  Crypto = Blake3ZMQ::Crypto
  Error = Blake3ZMQ::Error

  ROOT = File.expand_path("../..", __dir__)
  SERVER_KEY, CLIENT_KEY, OTHER_KEY = [1, 2, 3].map { Crypto::PrivateKey.new(Random.new(_1).bytes(32)) }
  # Both sides of the longest short frame, and one large enough for the cipher's threads.
  MESSAGES = [["ping"], ["", "a", ""], [223, 224, 300_000].map { Random.new(_1).bytes(_1) }].freeze

  # One end of a connection in memory. It runs in a Fiber, so a test sees at once when both ends wait.
  class End
    attr_accessor :peer
    attr_reader :inbox, :sent, :result

    # `filter` gets each message and its index, and returns what the peer is to receive.
    def initialize(filter, &work)
      @inbox = "".b
      @sent = []
      @filter = filter
      @fiber = Fiber.new do
        @result = work.call(self)
      rescue Error => e
        @result = e
      end
    end

    def read_exactly(size)
      (Fiber.yield or raise EOFError) while inbox.bytesize < size
      inbox.slice!(0, size)
    end

    # A client's first write holds two messages: its greeting and HELLO.
    def write(bytes)
      (sent.empty? ? bytes.unpack("a64a*") : [bytes]).reject(&:empty?).each do |message|
        peer.inbox << (@filter ? @filter.call(message, sent.size) : message)
        sent << message
      end
    end

    def flush = nil

    def step(open) = @fiber.alive? && @fiber.resume(open)
  end

  private

  def pair_of(key) = { public_key: key.public_key.to_s, secret_key: key.to_s }

  def new_server(**options) = Blake3ZMQ::Server.new(**pair_of(SERVER_KEY), **options)

  def new_client(**options)
    Blake3ZMQ::Client.new(server_key: SERVER_KEY.public_key.to_s, **pair_of(CLIENT_KEY), **options)
  end

  def anonymous_client = Blake3ZMQ::Client.new(server_key: SERVER_KEY.public_key)

  def server = @server ||= new_server

  def client = @client ||= new_client

  def properties(type) = { "Socket-Type" => type, "Identity" => "" }

  # Runs a handshake in memory, and returns the client's End and the server's.
  def meet(client: self.client, server: self.server, upstream: nil, downstream: nil, extra: {}, &admit)
    ends = [End.new(upstream) { client.handshake(_1, properties("REQ").merge(extra)) },
            End.new(downstream) { server.handshake(_1, properties("REP"), &admit) }]
    ends[0].peer, ends[1].peer = ends.reverse
    4.times { ends.each { _1.step(true) } }
    ends.each { _1.step(false) }
  end

  def sessions(...) = meet(...).map(&:result).each { assert_kind_of Blake3ZMQ::Session, _1 }

  # A filter that puts the block's result in place of one message.
  def at(target) = ->(bytes, index) { index == target ? yield(bytes) : bytes }

  def flip(string, index, mask = 1) = string.dup.tap { _1.setbyte(index, _1.getbyte(index) ^ mask) }

  def assert_failed(pattern, side)
    assert_kind_of Error, side.result
    assert_match pattern, side.result.message
  end

  def assert_keeps_secrets(holder, description = "#<#{holder.class}>")
    assert_equal [description, "#{description}\n"], [holder.inspect, holder.pretty_inspect]
    [Marshal, YAML].each do |format|
      error = assert_raises(TypeError) { format.dump([holder]) }
      assert_match(/#{holder.class} holds secrets/, error.message)
    end
  end

  # Every object that `roots` keep alive, short of classes and code.
  def reachable(*roots)
    seen = Set.new.compare_by_identity
    while (object = roots.pop)
      next if [Module, Proc, ObjectSpace::InternalObjectWrapper].any? { object.is_a?(_1) }

      roots.concat(ObjectSpace.reachable_objects_from(object).to_a) if seen.add?(object)
    end
    seen.to_a
  end

  def deliver(session, wire)
    flags = wire.getbyte(0)
    body = wire.byteslice((flags.anybits?(2) ? 9 : 2)..)
    session.decrypt(body, more: flags.anybits?(1), command: flags.anybits?(4))
  end

  # The default backend, with some constants and `random_bytes` replaced.
  def backend(random: Crypto.method(:random_bytes), **constants)
    Module.new do
      Crypto.constants.each { |name| const_set(name, constants.fetch(name) { Crypto.const_get(name) }) }
      define_singleton_method(:random_bytes) { random.call(_1) }
    end
  end

  # A PrivateKey class with other methods.
  def key_class(generate: nil, **methods)
    Class.new(Crypto::PrivateKey) do
      define_singleton_method(:generate) { new(generate.call) } if generate
      methods.each { |name, body| define_method(name, &body) }
    end
  end
end
