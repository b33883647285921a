# frozen_string_literal: true

require_relative "test_helper"

class KeysTest < ZmqTest
  def test_half_a_pair_or_a_false_pair_is_refused
    { { public_key: OTHER_KEY.public_key } => /does not belong/,
      { secret_key: "" } => /secret_key: .*32 bytes/,
      { public_key: "short" } => /public_key: .*32 bytes/ }.each do |keys, message|
      assert_match message, assert_raises(ArgumentError) { new_client(**keys) }.message
      assert_match message, assert_raises(ArgumentError) { new_server(**keys) }.message
    end
    %i[public_key secret_key].each do |name|
      half = { server_key: SERVER_KEY.public_key, **pair_of(CLIENT_KEY).except(name) }
      error = assert_raises(ArgumentError) { Blake3ZMQ::Client.new(**half) }
      assert_match(/#{name} is missing/, error.message)
    end
  end

  def test_nil_is_never_a_key_or_a_backend
    %i[server_key public_key secret_key crypto].each do |name|
      assert_match(/#{name}.* nil/, assert_raises(ArgumentError) { new_client(name => nil) }.message)
    end
    %i[public_key secret_key crypto].each do |name|
      assert_match(/#{name}.* nil/, assert_raises(ArgumentError) { new_server(name => nil) }.message)
    end
  end

  def test_two_nil_keys_do_not_make_an_anonymous_client
    keys = { public_key: nil, secret_key: nil }
    assert_match(/leave them out/, assert_raises(ArgumentError) { new_client(**keys) }.message)
    assert_raises(ArgumentError) { new_server(**keys) }
  end

  def test_a_block_that_would_be_ignored_is_refused
    assert_raises(ArgumentError) { Blake3ZMQ::Server.new(**pair_of(SERVER_KEY)) { false } }
  end

  def test_a_key_of_the_wrong_type_is_named
    assert_match(/server_key.*PrivateKey/, assert_raises(TypeError) do
                                             new_client(server_key: SERVER_KEY)
                                           end.message)
  end

  def test_equal_public_keys_are_one_hash_key
    counts = [CLIENT_KEY, CLIENT_KEY, OTHER_KEY].map(&:public_key).tally
    assert_equal({ CLIENT_KEY.public_key => 2, OTHER_KEY.public_key => 1 }, counts)
  end

  def test_no_secret_is_shown_or_serialised
    assert_keeps_secrets CLIENT_KEY, "#<#{Crypto::PrivateKey} #{CLIENT_KEY.public_key.encode}>"
    [client, server, *sessions].each { assert_keeps_secrets _1 }
  end

  def test_a_handshake_in_progress_shows_and_serialises_no_secret
    holders = nil
    sessions(upstream: at(2) do |initiate|
      holders = ObjectSpace.each_object(Blake3ZMQ.const_get(:Handshake)).to_a
      initiate
    end)
    assert_equal 2, holders.map(&:class).uniq.size
    holders.each { assert_keeps_secrets _1 }
  end

  def test_a_public_key_can_be_serialised
    key = CLIENT_KEY.public_key
    assert_equal [key, key], [Marshal.load(Marshal.dump(key)), YAML.unsafe_load(YAML.dump(key))]
  end

  def test_identity_files_and_allow_lists
    Dir.mktmpdir do |dir|
      identity = ChaCha20Blake3::Identity.generate
      identity.save("#{dir}/identity")
      File.write("#{dir}/clients", "# two\n#{identity.recipient}\n\n#{OTHER_KEY.public_key.encode}\n")
      key = Crypto::PrivateKey.load("#{dir}/identity")
      assert_equal Crypto::PublicKey.parse(identity.recipient), key.public_key

      allowed = Blake3ZMQ.allow_list("#{dir}/clients")
      peers = [key, OTHER_KEY, CLIENT_KEY].map { sessions(client: new_client(**pair_of(_1)))[1].peer }
      assert_equal [true, true, false], peers.map(&allowed)

      ["", "# none\n", identity.recipient.chop, identity.encode].each do |text|
        File.write("#{dir}/clients", text)
        assert_raises(ArgumentError) { Blake3ZMQ.allow_list("#{dir}/clients") }
      end
    end
  end
end
