# frozen_string_literal: true

require "omq/blake3zmq"
%w[radio_dish client_server scatter_gather channel peer].each { require "omq/#{_1}" }

class OmqTest < ZmqTest
  Blake3 = Protocol::ZMTP::Mechanism::Blake3
  RUBY = [RbConfig.ruby, "-I#{ROOT}/ruby/lib", "-I#{ROOT}/zmq/lib"].freeze
  SECRET = "attack at dawn"

  # Relays TCP on loopback, and keeps every byte. A block may change what the client sends.
  class Proxy
    attr_reader :recording

    def initialize(port, &filter)
      @recording = ["".b, "".b]
      @listener = TCPServer.new("127.0.0.1", 0)
      @threads = []
      @threads << Thread.new do
        near = @listener.accept
        far = TCPSocket.new("127.0.0.1", port)
        @threads << Thread.new { relay(far, near, @recording[1], nil) }
        relay(near, far, @recording[0], filter)
      end
    end

    def endpoint = "tcp://127.0.0.1:#{@listener.addr[1]}"

    def close
      @threads.each(&:kill).each(&:join)
      @listener.close
    end

    private

    def relay(from, to, log, filter)
      loop do
        log << (bytes = from.readpartial(1 << 16))
        to.write(filter ? filter.call(bytes) : bytes)
      end
    rescue IOError, SystemCallError
      nil
    ensure
      to.close
    end
  end

  private

  def server_mechanism(**options) = Blake3.server(**pair_of(SERVER_KEY), **options)

  def client_mechanism(**options)
    Blake3.client(server_key: SERVER_KEY.public_key.to_s, **pair_of(CLIENT_KEY), **options)
  end

  # Runs the block in a reactor, and then closes what it opened.
  def reactor(&)
    @opened = []
    Sync do |task|
      task.with_timeout(10, &)
    ensure
      @opened.reverse_each(&:close)
    end
  end

  def socket(type, mechanism, **options)
    OMQ.const_get(type).new.tap do |socket|
      socket.linger = 0
      @opened << socket
      socket.mechanism = mechanism if mechanism
      options.each { |name, value| socket.public_send("#{name}=", value) }
    end
  end

  def listen(socket) = socket.bind("tcp://127.0.0.1:0").port

  # A peer that has shaken hands, and can then write anything.
  def link_to(port, type = "PUSH")
    @opened << (link = Link.new(TCPSocket.new("127.0.0.1", port)))
    link.tap { _1.session = client.handshake(link, properties(type)) }
  end

  def proxy(port, &) = Proxy.new(port, &).tap { @opened << _1 }

  # A queue of the errors that the socket's monitor reports.
  def errors_of(socket)
    Thread::Queue.new.tap do |errors|
      socket.monitor { |event| event.detail&.[](:error)&.then { errors << _1 } }
    end
  end

  def assert_serves(pull, endpoint)
    socket(:PUSH, client_mechanism).tap { _1.connect(endpoint) } << SECRET
    assert_equal [SECRET], pull.receive
  end

  def assert_reported(pattern, errors)
    error = errors.pop
    assert_kind_of Protocol::ZMTP::Error, error
    assert_match pattern, error.message
  end
end
