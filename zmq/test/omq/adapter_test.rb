# frozen_string_literal: true

require_relative "helper"

class AdapterTest < OmqTest
  def test_the_manual_runs_outside_and_inside_a_reactor
    program = File.read("#{ROOT}/docs/reference/blake3zmq.md", encoding: "UTF-8").scan(/^```rb\n(.*?)^```$/m).join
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
       [Blake3.client(server_key: SERVER_KEY.public_key), /refused this client/, /raised KeyError/],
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
      link_to(port = listen(pull)).send_command("PING", "\0")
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
      mechanisms.zip(%w[client server]) { |used, role| assert_keeps_secrets used, "#<#{Blake3} #{role}>" }
      mechanisms.map(&:dup).each do |copy|
        assert_equal [true, 32], [copy.encrypted?, copy.wire_overhead]
        assert_raises(Protocol::ZMTP::Error) { copy.encrypt("too early") }
      end
    end
  end

  def test_an_authenticator_that_raises_any_exception_leaves_the_server_serving
    reactor do
      faults = [SecurityError, Exception]
      pull = socket(:PULL, server_mechanism(authenticator: ->(_) { faults.empty? or raise faults.shift }))
      port = listen(pull)
      2.times { assert_raises(Blake3ZMQ::Refused) { link_to(port) } }
      assert_serves pull, "tcp://127.0.0.1:#{port}"
    end
  end

  def test_a_task_can_be_stopped_inside_the_authenticator
    assert_raises(Async::Stop) { meet { raise Async::Stop } }
  end

  def test_an_authenticator_must_be_callable
    [false, [CLIENT_KEY.public_key]].each do |authenticator|
      assert_raises(TypeError) do
        server_mechanism(authenticator:)
      end
    end
  end

  def test_an_authenticator_that_is_nil_or_a_block_does_not_admit_everyone
    error = assert_raises(ArgumentError) { server_mechanism(authenticator: nil) }
    assert_match(/leave it out/, error.message)
    assert_raises(ArgumentError) { Blake3.server(**pair_of(SERVER_KEY)) { false } }
  end

  def test_a_client_needs_a_server_key
    assert_raises(ArgumentError) { Blake3.client }
    assert_raises(ArgumentError) { Blake3.client(server_key: nil) }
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
end
