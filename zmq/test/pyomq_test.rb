# frozen_string_literal: true

require_relative "test_helper"
require "json"

# Talks to pyomq 0.11.0, a separate implementation in Rust.
module PyomqTests
  def self.process
    @process ||= begin
      prefix = IO.popen([File.join(ZmqTest::ROOT, "scripts/python-env"), "pyomq", "pyomq"], &:read).chomp
      raise "pyomq could not be installed" unless Process.last_status.success?

      IO.popen(["#{prefix}/bin/python", File.join(__dir__, "pyomq_peer.py")], "r+")
        .tap { |pipe| Minitest.after_run { pipe.close } }
    end
  end

  def teardown
    python "close"
    @link&.close
  end

  def test_our_req_to_its_rep
    connect "REQ", "REP"
    ZmqTest::MESSAGES.each do |message|
      @link.send_message(["", *message])
      assert message == python_receive
      python_send message.reverse
      assert @link.receive_message == ["", *message.reverse]
    end
  end

  def test_its_req_to_our_rep
    connect "REP", "REQ"
    ZmqTest::MESSAGES.each do |message|
      python_send message
      assert @link.receive_message == ["", *message]
      @link.send_message(["", *message.reverse])
      assert message.reverse == python_receive
    end
  end

  def test_our_push_to_its_pull
    connect "PUSH", "PULL"
    (ZmqTest::MESSAGES * 3).each { @link.send_message(_1) }.each { assert _1 == python_receive }
  end

  def test_its_push_to_our_pull
    connect "PULL", "PUSH"
    (ZmqTest::MESSAGES * 3).each { python_send _1 }.each { assert _1 == @link.receive_message }
  end

  def test_our_pub_to_its_sub
    connect "PUB", "SUB"
    python "subscribe", "news"
    assert_equal ["\x09SUBSCRIBEnews", false, true], @link.read_frame.to_a
    @link.send_message(%w[news today])
    assert_equal %w[news today], python_receive
  end

  def test_its_pub_to_our_sub
    connect "SUB", "PUB"
    @link.send_command("SUBSCRIBE", "news")
    # A PUB drops messages until it has seen the subscription.
    receiving = Thread.new { @link.receive_message }
    [%w[sport no], %w[news today]].each { python_send _1 } until receiving.join(0.01)
    assert_equal %w[news today], receiving.value
  end

  def test_heartbeats_go_both_ways
    connect "PUSH", "PULL", heartbeat_ivl: 20, heartbeat_timeout: 10_000
    3.times do
      assert_match(/\A\x04PING/n, @link.read_frame.body)
      @link.send_command("PONG")
    end
    @link.send_command("PING", "\0\0ours")
    assert(100.times.any? { @link.read_frame.to_a == ["\x04PONGours", false, true] })
    @link.send_message(["alive"])
    assert_equal ["alive"], python_receive
  end

  def test_a_curve_or_null_peer_is_named
    curve_publickey, curve_secretkey = python("keypair", "curve")
    curve = { curve_server: 1, curve_publickey:, curve_secretkey: }
    { "CURVE" => curve, "NULL" => {} }.each do |name, options|
      python "open", "PULL", options
      link = Link.new(open_socket)
      role = our_role(ZmqTest::OTHER_KEY.public_key)
      error = assert_raises(ZmqTest::Error) { role.handshake(link, properties("PUSH")) }
      assert_match(/peer uses the "#{name}" mechanism/, error.message)
      link.close
      python "close"
    end
  end

  private

  def connect(our_type, its_type, **options)
    public_key, secret_key = python("keypair", "blake3zmq")
    python "open", its_type,
           { blake3zmq_publickey: public_key, blake3zmq_secretkey: secret_key, **its_role, **options }
    @link = Link.new(open_socket)
    @link.session = our_role(unhex(public_key)).handshake(@link, properties(our_type))
    assert_equal unhex(public_key), @link.session.peer.public_key.to_s
    assert_equal its_type, @link.session.peer.properties["Socket-Type"]
  end

  def python(*request)
    PyomqTests.process.puts JSON.generate(request)
    JSON.parse(PyomqTests.process.readline)
  end

  def python_send(parts) = python("send", parts.map { _1.unpack1("H*") })

  def python_receive = python("receive").map { unhex(_1) }

  def unhex(text) = [text].pack("H*")
end

class PyomqAsServerTest < ZmqTest
  include PyomqTests

  private

  def its_role = { blake3zmq_server: 1 }

  def our_role(its_key) = new_client(server_key: its_key)

  def open_socket = TCPSocket.new("127.0.0.1", python("bind")[/\d+\z/])
end

class PyomqAsClientTest < ZmqTest
  include PyomqTests

  private

  def its_role = { blake3zmq_serverkey: SERVER_KEY.public_key.to_s.unpack1("H*") }

  def our_role(_its_key) = server

  def open_socket
    TCPServer.open("127.0.0.1", 0) do |listener|
      python "connect", listener.addr[1]
      assert listener.wait_readable(10), "pyomq did not connect"
      listener.accept
    end
  end
end
