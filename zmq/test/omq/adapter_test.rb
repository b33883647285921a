# frozen_string_literal: true

require_relative "helper"

class AdapterTest < OmqTest
  RUBY = [RbConfig.ruby, "-I#{ROOT}/ruby/lib", "-I#{ROOT}/zmq/lib"].freeze

  def test_the_manual_runs_outside_and_inside_a_reactor
    program = File.read("#{ROOT}/docs/blake3zmq.md", encoding: "UTF-8").scan(/^```rb\n(.*?)^```$/m).join
    assert_includes program, "# => "
    program = program.gsub(/^(.*\S) +# => (.*)$/, '(\1) == (\2) or abort "not as documented"')
    port = TCPServer.open("127.0.0.1", 0) { _1.addr[1] }
    ["eval(code)", "require 'async'; Sync { eval(code) }"].each do |runner|
      Dir.mktmpdir do |dir|
        { "server.key" => "server.pub", "client.key" => "clients.txt" }.each do |secret, public|
          identity = ChaCha20Blake3::Identity.generate
          identity.save("#{dir}/#{secret}")
          File.write("#{dir}/#{public}", identity.recipient)
        end
        script = "Thread.new { sleep 20; exit! 9 }; code = $stdin.read; #{runner}"
        output, status = Open3.capture2e(*RUBY, "-e", script,
                                         stdin_data: program.gsub("9999", port.to_s), chdir: dir)
        assert_predicate status, :success?, output
      end
    end
  end

  def test_bad_clients_each_get_their_message_and_others_are_served
    authenticator = lambda do |peer|
      assert_equal Protocol::ZMTP::PeerInfo.new(public_key: peer.public_key, identity: ""), peer
      { CLIENT_KEY.public_key => true, OTHER_KEY.public_key => false }.fetch(peer.public_key)
    end
    reactor do
      pull = socket(:PULL, server_mechanism(authenticator:))
      errors = errors_of(pull)
      endpoint = "tcp://127.0.0.1:#{listen(pull)}"
      [[client_mechanism(server_key: OTHER_KEY.public_key), /HELLO: server_key/, /client's server_key/],
       [client_mechanism(**pair_of(OTHER_KEY)), /server refused this client/, /does not admit/],
       [client_mechanism(public_key: nil, secret_key: nil), /server refused this client/, /raised KeyError/],
       [nil, /BLAKE3/, /peer uses the "NULL" mechanism/]].each do |mechanism, at_client, at_server|
        push = socket(:PUSH, mechanism, reconnect_interval: 60)
        own_errors = errors_of(push)
        push.connect(endpoint)
        push << "from a bad client"
        assert_reported at_client, own_errors
        assert_reported at_server, errors
      end
      assert_serves pull, endpoint
    end
  end

  def test_a_changed_frame_closes_its_connection_and_no_part_is_delivered
    reactor do
      pull = socket(:PULL, server_mechanism)
      errors = errors_of(pull)
      port = listen(pull)
      spoil = Thread::Queue.new
      push = socket(:PUSH, client_mechanism)
      push.connect(proxy(port) { spoil.empty? ? _1 : flip(_1, -1) }.endpoint)
      push << "first"
      assert_equal ["first"], pull.receive
      spoil << true
      push << %w[genuine changed]
      assert_reported(/frame failed to authenticate/, errors)
      assert_equal 0, pull.connection_count
      assert_serves pull, "tcp://127.0.0.1:#{port}"
    end
  end

  def test_a_recorded_connection_is_not_delivered_again
    reactor do
      pull = socket(:PULL, server_mechanism)
      errors = errors_of(pull)
      tap = proxy(port = listen(pull))
      socket(:PUSH, client_mechanism).tap { _1.connect(tap.endpoint) } << "pay once"
      assert_equal ["pay once"], pull.receive
      TCPSocket.open("127.0.0.1", port) do |replayer|
        replayer.write(tap.recording[0])
        assert_reported(/not sent on this connection/, errors)
      end
      assert_serves pull, "tcp://127.0.0.1:#{port}"
    end
  end

  def test_a_short_ping_does_not_kill_the_socket
    reactor do
      pull = socket(:PULL, server_mechanism)
      errors = errors_of(pull)
      @opened << (link = Link.new(TCPSocket.new("127.0.0.1", port = listen(pull))))
      link.session = client.handshake(link, properties("PUSH"))
      link.send_command("PING", "\0")
      assert_reported(/PING is cut short/, errors)
      assert_serves pull, "tcp://127.0.0.1:#{port}"
    end
  end

  def test_connections_learn_about_their_peers_and_copies_start_afresh
    reactor do
      mechanisms = [client_mechanism, server_mechanism]
      ours, theirs = UNIXSocket.pair.zip(mechanisms,
                                         %w[DEALER ROUTER]).map do |socket, mechanism, socket_type|
        Protocol::ZMTP::Connection.new(IO::Stream::Buffered.new(socket),
                                       socket_type:, identity: socket_type.downcase, mechanism:,
                                       "X-Note": "kept")
      end
      @opened.push(ours, theirs)
      [ours, theirs].map { |connection| Async { connection.handshake! } }.each(&:wait)
      assert_equal Protocol::ZMTP::PeerInfo.new(public_key: CLIENT_KEY.public_key, identity: "dealer"),
                   theirs.peer_info
      assert_equal [SERVER_KEY.public_key, "ROUTER", "kept", 3, 1],
                   [ours.peer_public_key, ours.peer_socket_type, ours.peer_properties["X-Note"],
                    ours.peer_major, ours.peer_minor]
      mechanisms.map(&:dup).each do |copy|
        assert_equal [true, 32], [copy.encrypted?, copy.wire_overhead]
        assert_match(/\A#<#{Blake3} (client|server)>\z/, copy.inspect)
        assert_raises(Protocol::ZMTP::Error) { copy.encrypt("too early") }
      end
    end
  end

  def test_an_authenticator_must_be_callable
    [false, [CLIENT_KEY.public_key]].each do |authenticator|
      assert_raises(TypeError) do
        server_mechanism(authenticator:)
      end
    end
  end

  def test_a_unix_socket_works
    Dir.mktmpdir do |dir|
      reactor do
        pull = socket(:PULL, server_mechanism)
        pull.bind("ipc://#{dir}/s")
        assert_serves pull, "ipc://#{dir}/s"
      end
    end
  end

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

  def test_the_mechanism_cannot_come_after_an_endpoint_but_can_be_replaced
    reactor do
      late = socket(:PULL, nil).tap { listen(_1) }
      assert_match(/before bind or connect/, assert_raises(ArgumentError) do
                                               late.mechanism = server_mechanism
                                             end.message)

      pull = socket(:PULL, server_mechanism(**pair_of(OTHER_KEY)))
      port = listen(pull)
      pull.mechanism = server_mechanism
      assert_serves pull, "tcp://127.0.0.1:#{port}"
    end
  end

  def test_the_guards_hold_in_any_order_of_loading
    script = <<~RUBY
      require "omq/blake3zmq"
      require "omq"
      pull = OMQ::PULL.new
      key = OMQ::Blake3ZMQ::Crypto::PrivateKey.generate
      pull.mechanism = Protocol::ZMTP::Mechanism::Blake3.server(public_key: key.public_key, secret_key: key)
      pull.bind("ws://127.0.0.1:0")
    RUBY
    output, = Open3.capture2e(*RUBY, "-e", script)
    assert_match(/cannot encrypt ws:/, output)
  end

  private

  def assert_serves(pull, endpoint)
    socket(:PUSH, client_mechanism).tap { _1.connect(endpoint) } << SECRET
    assert_equal [SECRET], pull.receive
  end
end
