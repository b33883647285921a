# frozen_string_literal: true

require_relative "test_helper"

class HandshakeTest < ZmqTest
  Metadata = Blake3ZMQ.const_get(:Metadata)
  GREETING = 0
  HELLO = WELCOME = 1
  INITIATE = READY = 2
  # u = 0, 1, p - 1, p and p + 1.
  LOW_ORDER = [0, 1, (2**255) - 20, (2**255) - 19, (2**255) - 18].map do |u|
    u.digits(256).pack("C*").ljust(32, "\0")
  end

  def test_each_end_learns_who_the_other_is
    ours, theirs = sessions(extra: { "Identity" => "\xFF".b, "X-Place" => "Zürich" }) do |key|
      key == CLIENT_KEY.public_key
    end
    assert_equal [SERVER_KEY.public_key, properties("REP"), 3, 1], ours.peer.to_a
    assert_equal CLIENT_KEY.public_key, theirs.peer.public_key
    assert_equal({ "Socket-Type" => "REQ", "Identity" => "\xFF".b, "X-Place" => "Zürich".b },
                 theirs.peer.properties)
    assert_equal "REQ", theirs.peer.properties["socket-TYPE"]
  end

  def test_anonymous_clients_make_up_their_keys
    keys = Array.new(2) { sessions(client: anonymous_client)[1].peer.public_key }
    refute_equal(*keys)
  end

  def test_a_wrong_server_key_gets_no_reply
    ours, theirs = meet(client: new_client(server_key: OTHER_KEY.public_key))
    assert_failed(/after HELLO: server_key is probably not/, ours)
    assert_failed(/client's server_key is probably not/, theirs)
    assert_equal 1, theirs.sent.size
  end

  def test_a_refused_client_is_told
    ours, theirs = meet { false }
    assert_instance_of Blake3ZMQ::Refused, ours.result
    assert_failed(/refused this client: "client key not authorized"/, ours)
    assert_failed(/does not admit.*#{CLIENT_KEY.public_key.encode}/, theirs)
  end

  def test_an_authenticator_that_raises_refuses_that_client_only
    [IOError, NotImplementedError, SecurityError, Exception].each do |type|
      ours, theirs = meet { raise type, "private detail" }
      assert_instance_of Blake3ZMQ::Refused, ours.result
      refute_includes theirs.sent.join, "private detail"
      assert_failed(/authenticator raised #{type} \(private detail\)/, theirs)
      assert_instance_of type, theirs.result.cause
      sessions { true }
    end
  end

  def test_an_authenticator_does_not_swallow_the_end_of_the_process
    [SystemExit, Interrupt, NoMemoryError].each { |type| assert_raises(type) { meet { raise type } } }
  end

  def test_the_reason_in_an_error_command_is_escaped
    ours, = meet(downstream: at(WELCOME) { "\x04\x0a\x05ERROR\x03\e\n\xFF".b })
    assert_failed(/: "\\e\\n\\xFF"\z/, ours)
  end

  def test_another_mechanism_is_named
    %w[NULL CURVE].each do |name|
      filter = at(GREETING) { _1.sub("BLAKE3", name.ljust(6, "\0")) }
      meet(upstream: filter, downstream: filter).each do |side|
        assert_failed(/peer uses the "#{name}" mechanism/, side)
      end
    end
  end

  def test_other_wrong_peers_are_named
    meet(client: server).each { assert_failed(/both ends are BLAKE3 servers/, _1) }
    meet(server: client).each { assert_failed(/both ends are BLAKE3 clients/, _1) }
    assert_failed(/does not speak ZMTP 3/, meet(upstream: at(GREETING) { "GET / HTTP/1.1\r\n\r\n" })[1])
  end

  def test_no_changed_byte_or_cut_is_accepted
    random = Random.new(7)
    %i[upstream downstream].zip(meet.map(&:sent)) do |direction, messages|
      assert_equal 3, messages.size
      messages.each_with_index do |message, index|
        message.bytesize.times do |offset|
          [at(index) { flip(_1, offset, random.rand(1..255)) }, at(index) { _1[0, offset] }].each do |filter|
            ours, theirs = meet(direction => filter)
            place = "#{direction} message #{index}, byte #{offset}"
            assert_kind_of Error, ours.result, place
            # The server has finished by the time that READY is changed.
            assert_kind_of Error, theirs.result, place unless [direction, index] == [:downstream, READY]
          end
        end
      end
    end
    sessions
  end

  def test_a_short_command_with_a_true_length_is_refused
    %i[upstream downstream].product([1, 2], (0..255).step(3).to_a) do |direction, index, size|
      shorten = at(index) do |frame|
        body = frame[(frame.ord == 6 ? 9 : 2)..].chop[0, size]
        [4, body.bytesize, body].pack("CCa*")
      end
      assert_kind_of Error, meet(direction => shorten)[0].result
    end
  end

  def test_a_huge_command_is_refused_before_it_is_read
    [2**63, (64 << 10) + 1].product([1, 2]) do |size, index|
      filter = at(index) { [6, size].pack("CQ>") }
      assert_failed(/#{size} bytes is over the limit/, meet(upstream: filter)[1])
      assert_failed(/#{size} bytes is over the limit/, meet(downstream: filter)[0])
    end
  end

  def test_a_frame_that_is_not_a_plain_command_is_refused
    [[0, 232].pack("CC"), [5, 232].pack("CC"), [2, 232].pack("CQ>"), [6, 232].pack("CQ>")].each do |header|
      assert_failed(/got another frame/, meet(upstream: at(HELLO) { header + _1[2..] })[1])
    end
  end

  def test_a_low_order_key_is_refused_in_every_place
    LOW_ORDER.each do |point|
      assert_failed(/low order/, meet(upstream: at(HELLO) { _1[0, 10] + point + _1[42..] })[1])
      assert_failed(/low order/, meet(client: claiming(point))[1])
      liar = key_class(public_key: -> { to_s == SERVER_KEY.to_s ? super() : Crypto::PublicKey.new(point) })
      assert_failed(/low order/, meet(server: new_server(crypto: backend(PrivateKey: liar)))[0])
      assert_match(/server_key.*low order/, assert_raises(ArgumentError) do
                                              new_client(server_key: point)
                                            end.message)
    end
  end

  def test_a_backend_that_returns_a_zero_secret_is_not_believed
    crypto = backend(PrivateKey: key_class(diffie_hellman: ->(_) { "\0".b * 32 }))
    assert_failed(/shared secret is zero/, meet(server: new_server(crypto:))[1])
  end

  def test_a_client_cannot_claim_another_key
    _, theirs = meet(client: claiming(OTHER_KEY.public_key.to_s)) { flunk "the authenticator was asked" }
    assert_failed(/vouch/, theirs)
  end

  def test_a_vouch_must_name_this_connection_and_this_server
    [0, 32].each do |offset|
      assert_failed(/vouch/, meet(client: new_client(crypto: rewriting("VOUCH") { flip(_1, offset) }))[1])
    end
  end

  def test_malformed_metadata_is_refused
    good = Metadata.encode({ "Socket-Type" => "REQ" })
    cuts = Array.new(good.size) { good[0, _1] }
    [*cuts, "#{good}\0\0\0\0\0", good + good.downcase, good + "\1a\xFF\xFF\xFF\xFF".b].each do |bad|
      liar = new_client(crypto: rewriting("INITIATE") { _1[0, 128] + bad })
      assert_failed(/malformed metadata/, meet(client: liar)[1])
      assert_failed(/malformed metadata/, meet(server: new_server(crypto: rewriting("READY") { bad }))[0])
    end
  end

  def test_metadata_that_cannot_be_sent_is_an_error
    assert_failed(/name must be 1 to 255 bytes/, meet(extra: { "n" * 256 => "" })[0])
    assert_failed(/over the limit/, meet(extra: { "X" => "v" * 70_000 })[0])
  end

  def test_a_recorded_connection_cannot_be_played_again
    _, theirs = meet(upstream: replaying(meet[0].sent)) { flunk "the authenticator was asked" }
    assert_failed(/not sent on this connection/, theirs)
  end

  # Both ends repeat their ephemeral keys, and the recorded box gets this connection's cookie.
  def test_the_transcript_alone_stops_a_replay
    crypto = backend(PrivateKey: key_class(generate: -> { OTHER_KEY.to_s }))
    repeating = { client: new_client(crypto:), server: new_server(crypto:) }
    recorded = meet(**repeating)[0].sent[INITIATE]
    _, theirs = meet(**repeating, upstream: at(INITIATE) { _1[0, 18 + 152] + recorded[(18 + 152)..] })
    assert_failed(/INITIATE failed to authenticate/, theirs)
  end

  def test_each_connection_has_a_cookie_key_of_its_own
    watched = new_server(crypto: noting_cookie_ciphers(ciphers = []))
    cookies = Array.new(2) { meet(server: watched)[0].sent[INITIATE].unpack("x18a24a128") }
    assert_equal 96, ciphers[0].decrypt(*cookies[0], aad: "COOKIE").bytesize
    assert_raises(Crypto::CryptoError) { ciphers[0].decrypt(*cookies[1], aad: "COOKIE") }
  end

  def test_no_cookie_key_outlives_its_handshake
    ciphers = []
    assert_dropped(ciphers, new_server(crypto: noting_cookie_ciphers(ciphers)))
  end

  def test_no_ephemeral_key_outlives_its_handshake
    keys = []
    generate = -> { ChaCha20Blake3::Hazmat::X25519.generate.tap { keys << _1 } }
    assert_dropped(keys, new_server(crypto: backend(PrivateKey: key_class(generate:))))
  end

  def test_a_client_sends_hello_before_it_hears_the_greeting
    ours, = meet(downstream: ->(*) { "" })
    assert_equal ["\xFF".b, "HELLO"], [ours.sent[GREETING][0], ours.sent[HELLO][3, 5]]
    assert_failed(/closed before the greeting/, ours)
  end

  def test_handshakes_that_overlap_do_not_disturb_each_other
    sessions(upstream: at(INITIATE) { |bytes| bytes.tap { sessions } })
  end

  def test_no_key_is_derived_from_empty_material
    materials = []
    hash = Module.new do
      define_singleton_method(:digest) { Crypto::Hash.digest(_1) }
      define_singleton_method(:derive_key) do |context, material, size:|
        materials << material
        Crypto::Hash.derive_key(context, material, size:)
      end
    end
    crypto = backend(Hash: hash)
    sessions(client: new_client(crypto:), server: new_server(crypto:))
    assert_equal 32, materials.map(&:bytesize).min
  end

  private

  # `watched` is a server that adds one object to `secrets` in each handshake.
  def assert_dropped(secrets, watched)
    before = reachable(watched)
    results = [meet(server: watched), meet(server: watched) { false },
               meet(server: watched, upstream: at(INITIATE) { "" }),
               meet(server: watched, upstream: at(INITIATE) { flip(_1, 50) })].map { _1[1].result }
    assert_equal [Blake3ZMQ::Session, Error, Error, Error], results.map(&:class)
    assert_equal 4, secrets.size
    assert_empty reachable(watched, *results) & secrets
    assert_equal before, reachable(watched)
  end

  # A backend that adds to `ciphers` each one that seals a cookie.
  def noting_cookie_ciphers(ciphers)
    cipher = Class.new(Crypto::Cipher) do
      define_method(:encrypt) do |nonce, text, aad:|
        ciphers << self if aad == "COOKIE"
        super(nonce, text, aad:)
      end
    end
    backend(Cipher: cipher)
  end

  # A filter that sends a whole recording, and nothing else.
  def replaying(messages) = ->(_, index) { index.zero? ? messages.join : "" }

  # A client that holds CLIENT_KEY, but says that its public key is another.
  def claiming(public_key) = new_client(crypto: rewriting("INITIATE") { public_key + _1[32..] })

  # A backend that lets the block change the contents of one box before it is sealed.
  def rewriting(name, &change)
    cipher = Class.new(Crypto::Cipher) do
      define_method(:encrypt) do |nonce, text, aad:|
        super(nonce, aad == name ? change.call(text) : text, aad:)
      end
    end
    backend(Cipher: cipher)
  end
end
