# frozen_string_literal: true

require_relative "helper"

class GuardsTest < OmqTest
  def test_transports_that_would_not_encrypt_are_refused
    reactor do
      %w[ws wss udp].product(%i[bind connect]) do |scheme, verb|
        radio = socket(:RADIO, server_mechanism)
        error = assert_raises(ArgumentError) { radio.public_send(verb, "#{scheme}://127.0.0.1:0") }
        assert_match(/cannot encrypt #{scheme}:/, error.message)
      end
    end
  end

  def test_other_backends_are_refused
    # It has no `bind` or `connect`, so a call that got past the guard would fail differently.
    OMQ::Backend.register(:foreign, Struct.new(:socket_type, :options))
    push = OMQ::PUSH.new(backend: :foreign)
    push.mechanism = client_mechanism
    %i[bind connect].each do |verb|
      assert_match(/needs backend: :ruby/, assert_raises(ArgumentError) do
                                             push.public_send(verb, "tcp://127.0.0.1:0")
                                           end.message)
    end
  end

  def test_encryption_cannot_be_turned_on_or_off_after_an_endpoint
    reactor do
      changes = [[nil, server_mechanism], [server_mechanism, nil],
                 [server_mechanism, Protocol::ZMTP::Mechanism::Null.new]]
      changes.product(%i[bind connect], %i[itself options]) do |(first, second), verb, route|
        pull = socket(:PULL, first)
        port = verb == :bind ? 0 : listen(socket(:PUSH, first && client_mechanism))
        pull.public_send(verb, "tcp://127.0.0.1:#{port}")
        before = pull.mechanism
        error = assert_raises(ArgumentError) { pull.public_send(route).mechanism = second }
        assert_match(/before bind or connect/, error.message)
        assert_same before, pull.mechanism
      end
    end
  end

  def test_one_blake3_mechanism_can_replace_another
    reactor do
      pull = socket(:PULL, server_mechanism(**pair_of(OTHER_KEY)))
      port = listen(pull)
      pull.mechanism = server_mechanism
      assert_serves pull, "tcp://127.0.0.1:#{port}"
    end
  end

  def test_a_failed_bind_leaves_the_mechanism_open
    reactor do
      pull = socket(:PULL, nil)
      assert_raises(ArgumentError) { pull.bind("bogus://x") }
      pull.mechanism = server_mechanism
      assert_serves pull, "tcp://127.0.0.1:#{listen(pull)}"
    end
  end

  def test_a_header_that_claims_too_much_closes_its_connection
    reactor do
      { nil => 2**63, 100 => 101 }.each do |max_message_size, claim|
        pull = socket(:PULL, server_mechanism, max_message_size:)
        errors = errors_of(pull)
        link_to(port = listen(pull)).write([2, claim].pack("CQ>"))
        assert_reported(/size #{claim} exceeds max_message_size/, errors)
        assert_serves pull, "tcp://127.0.0.1:#{port}"
      end
    end
  end

  def test_a_message_of_too_many_parts_closes_its_connection
    reactor do
      ["", "x" * 68].product([nil, "PING", "OTHER"]) do |part, command|
        pull = socket(:PULL, server_mechanism, max_message_size: 800)
        errors = errors_of(pull)
        link = link_to(port = listen(pull))
        fitting = [part] * (800 / (part.size + 32))
        2.times { link.send_message(fitting) }
        2.times { assert_equal fitting, pull.receive }
        fitting.each do |body|
          link.write(link.session.encrypt(body, more: true))
          link.send_command(command, "\0\0") if command
        end
        link.send_message([""])
        assert_reported(/832 bytes.* exceeds max_message_size 800/, errors)
        assert_equal 0, pull.connection_count
        assert_serves pull, "tcp://127.0.0.1:#{port}"
      end
    end
  end

  def test_a_socket_that_only_sends_limits_messages_too
    reactor do
      push = socket(:PUSH, server_mechanism, max_message_size: 100)
      errors = errors_of(push)
      link_to(port = listen(push), "PULL").send_message([""] * 4)
      assert_reported(/exceeds max_message_size 100/, errors)
      pull = socket(:PULL, client_mechanism).tap { _1.connect("tcp://127.0.0.1:#{port}") }
      push << SECRET
      assert_equal [SECRET], pull.receive
    end
  end

  def test_a_connection_without_a_socket_has_the_default_limit
    reactor do
      near, far = UNIXSocket.pair
      connection = Protocol::ZMTP::Connection.new(IO::Stream::Buffered.new(near),
                                                  socket_type: "PULL", mechanism: server_mechanism)
      @opened.push(connection, link = Link.new(far))
      Async { client.handshake(link, properties("PUSH")) }.tap { connection.handshake! }.wait
      link.write([2, 1 << 30].pack("CQ>"))
      error = assert_raises(Protocol::ZMTP::Error) { connection.receive_message }
      assert_match(/exceeds max_message_size #{(256 << 20) + 32}/, error.message)
    end
  end

  def test_the_default_size_limit_is_only_for_our_sockets_and_can_be_raised
    reactor do
      assert_nil socket(:PULL, nil).max_message_size
      assert_equal (256 << 20) + 32, socket(:PULL, server_mechanism).max_message_size
      assert_equal 1 << 40, socket(:PULL, server_mechanism, max_message_size: 1 << 40).max_message_size
    end
  end

  def test_closed_and_failed_connections_leave_no_tasks
    reactor do
      pull = socket(:PULL, server_mechanism)
      port = listen(pull)
      idle = pull.engine.barrier.size
      20.times do
        link_to(port).close
        TCPSocket.open("127.0.0.1", port) { _1.read(64) }
      end
      500.times { pull.engine.barrier.size == idle ? break : sleep(0.01) }
      assert_equal idle, pull.engine.barrier.size
      assert_serves pull, "tcp://127.0.0.1:#{port}"
    end
  end

  def test_a_closed_connection_keeps_no_keys
    reactor do
      pull = socket(:PULL, server_mechanism)
      link = link_to(listen(pull))
      first = pull.peer_connected.wait
      assert_equal 2, reachable(first).grep(Crypto::Stream).size
      link.close
      sleep 0.01 until pull.connection_count.zero?
      assert_empty reachable(first).grep(Crypto::Stream)
      assert_raises(IOError) { first.write_message(["too late"]) }
    end
  end

  def test_the_guards_hold_in_any_order_of_loading
    %w[omq omq/blake3zmq].permutation do |first, second|
      output, = Open3.capture2e(*RUBY, "-r", first, "-r", second, "-e", <<~RUBY)
        pull = OMQ::PULL.new
        key = OMQ::Blake3ZMQ::Crypto::PrivateKey.generate
        pull.mechanism = Protocol::ZMTP::Mechanism::Blake3.server(public_key: key.public_key, secret_key: key)
        pull.bind("ws://127.0.0.1:0")
      RUBY
      assert_match(/cannot encrypt ws:/, output)
    end
  end
end
