# frozen_string_literal: true

require_relative "test_helper"
require "json"

class VectorsTest < ZmqTest
  VECTORS = JSON.parse(File.read(File.join(__dir__, "vectors.json")))

  def test_a_whole_connection_has_the_recorded_bytes
    inputs = VECTORS["inputs"].transform_values { unhex(_1) }
    server_key, client_key = inputs.values_at("server_secret", "client_secret").map do |bytes|
      Crypto::PrivateKey.new(bytes)
    end
    random = { 32 => inputs["cookie_key"], 24 => inputs["cookie_nonce"] }.method(:fetch)
    client_crypto, server_crypto = %w[client_ephemeral server_ephemeral].map do |name|
      backend(random:, PrivateKey: key_class(generate: -> { inputs[name] }))
    end
    client = new_client(server_key: server_key.public_key, **pair_of(client_key), crypto: client_crypto)
    ends = meet(client:, server: new_server(**pair_of(server_key), crypto: server_crypto))

    expected = VECTORS["handshake"].transform_values { unhex(_1) }
    assert_equal expected.values_at("client_greeting", "hello", "initiate"), ends[0].sent
    assert_equal expected.values_at("server_greeting", "welcome", "ready"), ends[1].sent
    refute_empty VECTORS["frames"]
    VECTORS["frames"].each do |frame|
      sender, receiver = (frame["from"] == "client" ? ends : ends.reverse).map(&:result)
      body, wire = frame.values_at("body", "wire").map { unhex(_1) }
      assert_equal wire, sender.encrypt(body, more: frame["more"], command: frame["command"])
      assert_equal body, deliver(receiver, wire)
    end
  end

  private

  def unhex(text) = [text].pack("H*")
end
