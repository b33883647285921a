# frozen_string_literal: true

require_relative "test_helper"

class SocketsTest < ZmqTest
  def test_a_server_goes_on_serving_after_bad_clients
    TCPServer.open("127.0.0.1", 0) do |listener|
      serving = Thread.new { Array.new(4) { echo(Link.new(listener.accept)) } }
      dial = -> { Link.new(TCPSocket.new("127.0.0.1", listener.addr[1])) }

      dial.call.close
      assert_raises(Error) do
        new_client(server_key: OTHER_KEY.public_key).handshake(dial.call, properties("REQ"))
      end
      forger = open_link(dial.call)
      forger.write(forger.session.encrypt("half", more: true) + flip(forger.session.encrypt("a message"), 5))
      assert_raises(EOFError) { forger.receive_message }

      link = open_link(dial.call)
      MESSAGES.each do |message|
        link.send_message(message)
        assert message == link.receive_message
      end
      link.close
      assert_equal [Error, Error, Error, EOFError], serving.value.map(&:class)
    end
  end

  def test_memory_is_flat_over_ten_thousand_connections
    skip "resident memory is read from Linux's /proc" unless File.exist?("/proc/self/status")
    sockets = Queue.new
    serving = Thread.new { loop { echo(Link.new(sockets.pop)) } }
    before, after = [1000, 10_000].map do |count|
      count.times do
        ours, theirs = UNIXSocket.pair
        sockets << theirs
        open_link(Link.new(ours)).close
      end
      GC.start
      [GC.stat(:heap_live_slots), Integer(File.read("/proc/self/status")[/^VmRSS:\s*(\d+)/, 1])]
    end
    assert_operator after[0] - before[0], :<, 2000, "live objects"
    assert_operator after[1] - before[1], :<, 8 << 10, "resident KiB"
  ensure
    serving&.kill
  end

  private

  def open_link(link) = link.tap { _1.session = client.handshake(_1, properties("REQ")) }

  # Returns the error that ended the connection.
  def echo(link)
    link.session = server.handshake(link, properties("REP"))
    loop { link.send_message(link.receive_message) }
  rescue Error, EOFError => e
    e
  ensure
    link.close
  end
end
