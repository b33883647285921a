# frozen_string_literal: true

require_relative "test_helper"
require_relative "mutator"

# Handshakes with random damage: a fixed few, or with MUTATION_SECONDS as many new ones as fit.
class MutationTest < ZmqTest
  SECONDS = ENV.fetch("MUTATION_SECONDS", nil)&.then { Float(_1) }
  SEED = Integer(ENV.fetch("SEED") { SECONDS ? rand(2**32).tap { puts "SEED=#{_1}" } : 0 })
  EXTRA = { "X-Place" => "Zürich".b }.freeze

  def test_a_change_on_the_wire_makes_no_session
    donors = meet.flat_map(&:sent)
    each_case do |random|
      mutator = Mutator.new(random, donors)
      targets = Array.new(random.rand(1..2)) { [random.rand(2), random.rand(3)] }
      delivered = [[], []]
      upstream, downstream = [0, 1].map do |side|
        lambda do |bytes, index|
          if targets.include?([side, index])
            bytes = index.zero? ? mutator.bytes(bytes) : mutator.command(bytes)
          end
          bytes.tap { delivered[side] << _1 }
        end
      end
      ours, theirs = ends = meet(upstream:, downstream:)
      intact = ->(side, count) { delivered[side].join.start_with?(ends[side].sent.take(count).join) }

      # Bytes after the last command belong to the first frame, and the server is done before READY arrives.
      assert_equal intact[0, 3] && intact[1, 2], session?(theirs), "the server"
      assert_equal session?(theirs) && intact[1, 3], session?(ours), "the client"
      ends
    end
  end

  def test_a_peer_with_keys_is_believed_only_as_far_as_it_proves
    donors = [OTHER_KEY.public_key.to_s, encode(properties("REQ")), encode(properties("REP")).upcase]
    each_case do |random|
      mutator = Mutator.new(random, donors)
      target = %w[HELLO WELCOME VOUCH INITIATE INITIATE READY READY].sample(random:)
      boxes = {}
      crypto = boxing { |name, text| boxes[name] = [text, name == target ? mutator.bytes(text) : text] }
      ours, theirs = ends = meet(client: new_client(crypto:), server: new_server(crypto:), extra: EXTRA)

      if session?(theirs)
        assert_equal(*boxes["VOUCH"])
        # X25519 ignores a key's top bit, so what a client proves is the shared secret.
        assert_equal OTHER_KEY.diffie_hellman(CLIENT_KEY.public_key),
                     OTHER_KEY.diffie_hellman(theirs.result.peer.public_key)
        assert_equal boxes["INITIATE"].last[128..], encode(theirs.result.peer.properties)
      end
      if session?(ours)
        assert_equal boxes["READY"].last, encode(ours.result.peer.properties)
        assert_equal "text", deliver(theirs.result, ours.result.encrypt("text"))
      end
      ends
    end
  end

  private

  # Any exception but our Error escapes from `meet`, and fails the test.
  def each_case
    seeds = Random.new(SEED)
    deadline = SECONDS && (now + (SECONDS / self.class.runnable_methods.size))
    count = sessions = 0
    while deadline ? now < deadline : count < 300
      count += 1
      ends = yield Random.new(seeds.rand(2**64))
      sessions += 1 if ends.all? { session?(_1) }
      ends.reject { session?(_1) }.each { assert_failed(/\A[ -~]+\z/, _1) }
    end
    assert_includes 1...count, sessions, "the cases must reach both outcomes"
    puts "#{name}: #{count} handshakes, of which #{sessions} made a session" if SECONDS
  end

  def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

  def session?(side) = side.result.is_a?(Blake3ZMQ::Session)

  def encode(properties)
    properties.map { |name, value| [name.bytesize, name, value.bytesize, value].pack("Ca*Na*") }.join
  end

  # A backend that seals the last of what the block returns, in place of a box's contents.
  def boxing(&change)
    cipher = Class.new(Crypto::Cipher) do
      define_method(:encrypt) { |nonce, text, aad:| super(nonce, change.call(aad, text).last, aad:) }
    end
    backend(Cipher: cipher)
  end
end
