# frozen_string_literal: true

require_relative "helper"

# Every pair of socket types, with each end as the server, through a proxy that must see no plaintext.
class PatternsTest < OmqTest
  ONE_WAY = [%w[PUSH PULL], %w[SCATTER GATHER], %w[PAIR PAIR], %w[CHANNEL CHANNEL], %w[DEALER DEALER]].freeze
  ECHOED = [%w[REQ REP], %w[REQ ROUTER], %w[DEALER ROUTER]].freeze

  def self.pair(*types, &conversation)
    [0, 1].each do |server|
      define_method("test_#{types.join('_to_')}_with_end_#{server}_as_server".downcase) do
        wire = converse(types, conversation) { _1 == server ? server_mechanism : client_mechanism }
        [SECRET, "topic", "Socket-Type", "SUBSCRIBE", "JOIN", "PING"].each { refute_includes wire, _1 }
      end
    end
  end

  def self.publish(publisher, subscriber, &subscribe)
    pair publisher, subscriber do |sender, receiver|
      subscribe.call(receiver)
      assert_equal "\x01topic", sender.receive[0] if publisher == "XPUB"
      sender.subscriber_joined.wait
      sender << ["topic", SECRET]
      assert_equal ["topic", SECRET], receiver.receive
    end
  end

  ONE_WAY.each { |types| pair(*types) { |sender, receiver| transfer(sender, receiver) } }

  ECHOED.each do |types|
    pair(*types) do |asker, answerer|
      [[SECRET], *MESSAGES].each do |message|
        asker << message
        answerer << answerer.receive
        assert message == asker.receive
      end
    end
  end

  pair "DEALER", "REP" do |dealer, rep|
    dealer << ["", SECRET]
    rep << rep.receive
    assert_equal ["", SECRET], dealer.receive
  end

  pair "ROUTER", "ROUTER" do |first, second|
    first << ["end 1", SECRET]
    assert_equal ["end 0", SECRET], second.receive
  end

  pair "CLIENT", "SERVER" do |asker, answerer|
    asker << SECRET
    answerer.send_to(*answerer.receive)
    assert_equal [SECRET], asker.receive
  end

  pair "PEER", "PEER" do |first, second|
    first.send_to(first.engine.routing.instance_variable_get(:@connections_by_routing_id).keys[0], SECRET)
    assert_equal SECRET, second.receive.last
  end

  %w[PUB XPUB].each do |publisher|
    publish(publisher, "SUB") { _1.subscribe("topic") }
    publish(publisher, "XSUB") { _1 << "\x01topic" }
  end
  publish("RADIO", "DISH") { _1.join("topic") }

  def test_the_proxy_does_see_plaintext_without_the_mechanism
    assert_includes converse(%w[PUSH PULL], method(:transfer).to_proc) { nil }, SECRET
  end

  def test_heartbeats_keep_an_idle_connection_alive
    reactor do
      pull = socket(:PULL, server_mechanism, heartbeat_interval: 0.02, heartbeat_timeout: 5)
      tap = proxy(listen(pull))
      push = socket(:PUSH, client_mechanism).tap { _1.connect(tap.endpoint) }
      transfer(push, pull)
      # Only PONGs make the recording of the client grow now.
      size = tap.recording[0].size
      sleep 0.02 until tap.recording[0].size > size + 100
      transfer(push, pull)
      %w[PING PONG].each { refute_includes tap.recording.join, _1 }
    end
  end

  private

  def transfer(sender, receiver)
    sender << SECRET
    assert_equal [SECRET], receiver.receive
  end

  # Returns what crossed the wire. The block gives the mechanism of end 0 or 1; end 1 binds.
  def converse(types, conversation)
    reactor do
      ends = types.each_with_index.map { |type, index| socket(type, yield(index), identity: "end #{index}") }
      tap = proxy(listen(ends[1]))
      ends[0].connect(tap.endpoint)
      ends.each { _1.peer_connected.wait }
      instance_exec(*ends, &conversation)
      tap.recording.join
    end
  end
end
