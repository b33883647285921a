# frozen_string_literal: true

require_relative "test_helper"

class TokensTest < TestCase
  OLD = "1=#{ChaCha20Blake3.encode_key(KEY)}".freeze
  RING = Keyring.parse("2=aegis-256x4:#{ChaCha20Blake3.encode_key(KEY.reverse)}, #{OLD}")

  def test_a_parsed_ring_opens_what_its_older_key_sealed
    old = Keyring.parse(OLD)
    assert_equal [[1, 2], 2, "aegis-256x4"], [RING.ids, RING.current, RING.algorithm]
    ["data", bytes(2000)].each do |data|
      token = old.seal_token(data)
      sealed = old.seal(data)
      assert_equal([true, true, false], [token, sealed, RING.seal_token("")].map { RING.stale?(_1) })
      assert_equal [data] * 3, [RING.open_token(token), RING.open(sealed), RING.open(sealed, into: +"")]
      assert_equal [data, "new"], RING.open_many([sealed, RING.seal("new")])
    end
  end

  def test_tokens_are_utf8_and_their_data_is_binary
    [0, 24, 5000, LARGE].each do |size|
      data = bytes(size)
      tokens = [RING.seal_token(data, aad: "aad", deterministic: true),
                RING.search_tokens(data, aad: "aad").last,
                *RING.seal_token_many([data], aad: "aad", deterministic: true),
                RING.search_tokens_many([data], aad: "aad").dig(0, 1)]
      assert_equal [1, [Encoding::UTF_8]], [tokens.uniq.size, tokens.map(&:encoding).uniq]
      assert ChaCha20Blake3.token?(tokens[0])
      assert_bytes data, RING.open_token(tokens[0], aad: "aad")
    end
  end

  def test_text_comes_back_in_its_encoding
    token = RING.seal_token("名前")
    assert_equal "名前", RING.open_token(token, encoding: "UTF-8")
    assert_equal ["名前"], RING.open_token_many([token], encoding: "UTF-8")
  end

  def test_batches
    values = Array.new(2500, &:to_s)
    tokens = RING.seal_token_many(values, aads: values, expires_in: 600)
    assert_equal values, RING.open_token_many(tokens, aads: values)
    assert_equal values.map { RING.search_tokens(_1, aad: _1) }, RING.search_tokens_many(values, aads: values)
    assert_empty RING.search_tokens_many([])
    tokens[2000] = RING.seal_token("", aad: "2000", expires_in: 0)
    error = assert_raises(ChaCha20Blake3::ExpiredError) { RING.open_token_many(tokens, aads: values) }
    assert_equal 2000, error.index
  end

  def test_expiry
    [600, 600.5, 1201r / 2].each do |expires_in|
      assert_equal "data", RING.open_token(RING.seal_token("data", expires_in:))
    end
    expired = RING.seal_token("data", expires_in: 0)
    assert_raises(ChaCha20Blake3::ExpiredError) { RING.open_token(expired) }
    error = assert_raises(DecryptionError) { RING.open_token(expired, aad: "other") }
    assert_instance_of DecryptionError, error
  end

  def test_a_lifetime_must_be_a_number_of_seconds
    [-1, Float::NAN, Float::INFINITY, 10**20].each do |expires_in|
      assert_match(/expires_in/, argument_error { RING.seal_token("", expires_in:) })
    end
    ["60", Time.now, false].each do |expires_in|
      assert_raises(TypeError) { RING.seal_token("", expires_in:) }
    end
    assert_match(/not both/, argument_error { RING.seal_token_many([], expires_in: 1, deterministic: true) })
  end

  def test_other_text_is_no_token
    token = RING.seal_token("")
    ["", "Ann", "名前", "\xff", "#{token}\n", token.encode("UTF-16LE")].each do |text|
      refute ChaCha20Blake3.token?(text)
      %i[open_token stale?].each { |call| assert_raises(DecryptionError) { RING.public_send(call, text) } }
    end
  end

  def test_a_derived_ring_opens_only_its_own
    tenant = RING.derive("tenant", "42")
    token = tenant.seal_token("data")
    assert_equal [true, "data"], [Ractor.shareable?(tenant), RING.derive("tenant", "42").open_token(token)]
    assert_raises(DecryptionError) { RING.derive("tenant4", "2").open_token(token) }
    assert_raises(TypeError) { RING.derive("tenant", nil) }
    assert_match(/label/, argument_error { RING.derive })
  end

  def test_a_missing_key_names_its_id
    error = assert_raises(TypeError) { Keyring.new({ 7 => nil }, current: 7) }
    assert_match(/key 7 .*NilClass/, error.message)
    assert_match(/key 7: /, argument_error { Keyring.parse("7=") })
  end
end
