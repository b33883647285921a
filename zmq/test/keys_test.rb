# frozen_string_literal: true

require_relative "test_helper"

class KeysTest < ZmqTest
  def test_half_a_pair_or_a_false_pair_is_refused
    { { public_key: nil } => /public_key is missing/, { secret_key: nil } => /secret_key is missing/,
      { public_key: OTHER_KEY.public_key } => /does not belong/,
      { secret_key: "" } => /secret_key: .*32 bytes/,
      { public_key: "short" } => /public_key: .*32 bytes/ }.each do |keys, message|
      assert_match message, assert_raises(ArgumentError) { new_client(**keys) }.message
      assert_match message, assert_raises(ArgumentError) { new_server(**keys) }.message
    end
    assert_raises(ArgumentError) { new_server(public_key: nil, secret_key: nil) }
  end

  def test_a_key_of_the_wrong_type_is_named
    assert_match(/server_key.*NilClass/, assert_raises(TypeError) { new_client(server_key: nil) }.message)
    assert_match(/server_key.*PrivateKey/, assert_raises(TypeError) do
                                             new_client(server_key: SERVER_KEY)
                                           end.message)
  end

  def test_equal_public_keys_are_one_hash_key
    counts = [CLIENT_KEY, CLIENT_KEY, OTHER_KEY].map(&:public_key).tally
    assert_equal({ CLIENT_KEY.public_key => 2, OTHER_KEY.public_key => 1 }, counts)
  end

  def test_no_secret_is_shown_or_serialised
    assert_equal "#<#{Crypto::PrivateKey} #{CLIENT_KEY.public_key.encode}>", CLIENT_KEY.inspect
    [client, server, *sessions].each { assert_equal "#<#{_1.class}>", _1.inspect }
    [CLIENT_KEY, client, server, *sessions].each do |holder|
      assert_output("#{holder.inspect}\n") { pp holder }
      assert_raises(TypeError) { Marshal.dump(holder) }
    end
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
