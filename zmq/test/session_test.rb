# frozen_string_literal: true

require_relative "test_helper"

class SessionTest < ZmqTest
  def test_frames_of_every_size_and_kind_grow_by_32_bytes
    ends = sessions
    (0..300).to_a.product([false, true], [false, true]) do |size, more, command|
      body = Random.new(size).bytes(size)
      wire = ends.rotate![0].encrypt(body, more:, command:)
      assert_equal size + 32 + (size < 224 ? 2 : 9), wire.bytesize
      assert_equal body, deliver(ends[1], wire)
    end
  end

  def test_another_backends_stream_is_called_and_makes_the_same_frames
    calls = 0
    stream = Class.new(Crypto::Stream) do
      %i[encrypt decrypt].each { define_method(_1) { |text, aad:| (calls += 1) && super(text, aad:) } }
    end
    ends = sessions(client: new_client(crypto: backend(Stream: stream)))
    cases = [0, 223, 224, 70_000].product([false, true], [false, true], ends.permutation.to_a)
    cases.each do |size, more, command, (sender, receiver)|
      assert_equal "x" * size, deliver(receiver, sender.encrypt("x" * size, more:, command:))
    end
    assert_equal cases.size, calls
  end

  def test_text_is_sent_as_its_bytes
    ours, theirs = sessions
    assert_equal ("é" * 150).b, deliver(theirs, ours.encrypt("é" * 150))
  end

  def test_a_changed_flag_or_byte_or_a_cut_is_refused
    changes = [1, 4].map { |flag| ->(wire) { flip(wire, 0, flag) } }
    (2...38).each { |offset| changes << ->(wire) { flip(wire, offset) } << ->(wire) { wire[0, offset] } }
    changes.each do |change|
      ours, theirs = sessions
      assert_raises(Error) { deliver(theirs, change.call(ours.encrypt("body"))) }
    end
  end

  def test_a_dropped_repeated_or_reordered_frame_ends_the_session
    [[2, 3], [0, 1], [2, 1]].each do |order|
      ours, theirs = sessions
      wires = Array.new(4) { ours.encrypt("same") }
      assert_equal "same", deliver(theirs, wires[0])
      assert_match(/out of order/, assert_raises(Error) { deliver(theirs, wires[order[0]]) }.message)
      assert_match(/earlier frame/, assert_raises(Error) { deliver(theirs, wires[order[1]]) }.message)
    end
  end

  def test_a_message_is_limited_as_a_whole
    ours, theirs = limited(300)
    3.times { [true, true, false].each { deliver(theirs, ours.encrypt("x" * 68, more: _1)) } }
    2.times { deliver(theirs, ours.encrypt("x" * 68, more: true)) }
    assert_too_long(301) { deliver(theirs, ours.encrypt("x" * 69)) }
    error = assert_raises(Error) { deliver(theirs, ours.encrypt("")) }
    assert_match(/earlier frame exceeded max_message_size/, error.message)
  end

  def test_empty_parts_count_towards_the_limit
    ours, theirs = limited(320)
    10.times { deliver(theirs, ours.encrypt("", more: true)) }
    assert_too_long(352) { deliver(theirs, ours.encrypt("", more: true)) }
  end

  def test_a_command_neither_ends_a_message_nor_adds_to_it
    [false, true].each do |more|
      ours, theirs = limited(300)
      3.times do
        deliver(theirs, ours.encrypt("x" * 68, more: true))
        deliver(theirs, ours.encrypt("c" * 268, more:, command: true))
      end
      assert_too_long(332) { deliver(theirs, ours.encrypt("")) }
    end
  end

  def test_a_lone_part_or_command_has_the_same_limit
    [false, true].each do |command|
      ours, theirs = limited(300)
      assert_too_long(301) { deliver(theirs, ours.encrypt("x" * 269, command:)) }
    end
  end

  def test_endless_parts_are_refused_by_default
    ours, theirs = sessions
    part = "x" * (1 << 20)
    assert_too_long(256 * (part.size + 32)) { 1500.times { deliver(theirs, ours.encrypt(part, more: true)) } }
  end

  def test_a_limit_of_nil_is_the_default
    assert_equal (256 << 20) + 32, limited(nil)[1].max_message_size
    assert_raises(TypeError) { limited("300") }
  end

  def test_a_reflected_frame_is_refused
    sessions.each { |session| assert_raises(Error) { deliver(session, session.encrypt("echo")) } }
  end

  def test_a_bad_first_frame_points_to_the_other_version
    error = assert_raises(Error) { deliver(sessions[1], sessions[0].encrypt("from elsewhere")) }
    assert_match(/omq-blake3zmq 0\.4/, error.message)
  end

  private

  def limited(size) = sessions.each { _1.max_message_size = size }

  def assert_too_long(size, &)
    assert_match(/at least #{size} bytes.* exceeds max_message_size/, assert_raises(Error, &).message)
  end
end
