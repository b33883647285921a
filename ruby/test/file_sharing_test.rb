# frozen_string_literal: true

require_relative "file_helper"
require "yaml"

class FileSharingTest < FileTestCase
  def test_threads_write_and_read_whole_lines
    lines = Array.new(400) { "#{"#{_1} " * 1000}\n" }
    Writer.open(dst, key:) do |writer|
      lines.each_slice(100).map { |part| Thread.new { part.each { writer << _1 } } }.each(&:join)
    end
    seen = Reader.open(dst, key:) { |io| Array.new(4) { Thread.new { io.readlines } }.flat_map(&:value) }
    assert_equal lines.sort, seen.sort
  end

  def test_entering_again_from_the_io_is_an_error
    writer = Writer.new(duck(:write) { |_| writer.write("again") }, key:)
    assert_raises(ThreadError) { writer.write(bytes(2 * CHUNK)) }
    assert_raises(IOError) { writer.close }

    io = StringIO.new(encrypted("text"))
    reader = nil
    reader = Reader.new(duck(:read) { |length| reader ? reader.read : io.read(length) }, key:)
    assert_raises(ThreadError) { reader.read }
  end

  def test_a_fiber_paused_inside_a_write_keeps_others_out
    io = StringIO.new
    pauses = [true]
    writer = Writer.new(duck(:write) { |part| io.write(part).tap { Fiber.yield if pauses.pop } }, key:)
    fiber = Fiber.new { writer.write(bytes(2 * CHUNK)) }.tap(&:resume)
    assert_raises(ThreadError) { writer.write("other") }
    fiber.resume
    writer.close
    assert_bytes bytes(2 * CHUNK), decrypted(io.string)
  end

  def test_fibers_under_a_scheduler_take_turns
    assert_equal "ab", run_script(<<~RUBY)
      class Scheduler
        def initialize = @ready = []
        def fiber(&) = Fiber.new(&).tap(&:resume)
        def block(*) = Fiber.yield
        def unblock(_, fiber) = @ready << fiber
        def kernel_sleep(*) = (@ready << Fiber.current) && Fiber.yield
        def io_wait(*) = raise(NotImplementedError)
        def close = (@ready.shift.resume until @ready.empty?)
      end
      io = StringIO.new
      def io.write(_) = super.tap { sleep 0 }
      writer = ChaCha20Blake3::Writer.new(io, key: "k" * 32)
      Thread.new do
        Fiber.set_scheduler(Scheduler.new)
        %w[a b].each { |letter| Fiber.schedule { writer.write(letter * 3_000_000) } }
      end.join
      writer.close
      print ChaCha20Blake3::Reader.new(StringIO.new(io.string), key: "k" * 32).read.squeeze
    RUBY
  end

  def test_abort_does_not_wait_for_a_blocked_write
    gate = Queue.new
    writer = Writer.new(duck(:write) { |_| gate.pop }, key:)
    blocked = waiting_thread { writer.write(bytes(2 * CHUNK)) }
    assert_raises(Timeout::Error) { Timeout.timeout(0.02) { writer.write("queued") } }
    writer.abort
    gate.close
    assert_raises(IOError) { blocked.join }
    assert_raises(IOError) { writer.write("late") }
  end

  def test_neither_can_be_copied
    [Writer.new(StringIO.new, key:).tap(&:abort), reader(encrypted(""))].each do |io|
      [-> { io.dup }, -> { io.clone }, -> { Marshal.dump(io) }, -> { YAML.dump(io) }].each do |copy|
        assert_raises(TypeError, &copy)
      end
      assert_raises(Ractor::Error) { Ractor.make_shareable(io) }
    end
  end

  def test_a_child_cannot_write_and_disturbs_neither_file
    File.binwrite(src, encrypted("a" * 4 * CHUNK))
    assert_equal "refused refused #{4 * CHUNK} ", run_script(<<~RUBY)
      writer = ChaCha20Blake3::Writer.new(#{dst.dump}, key: #{key.dump}) << "before "
      reader = ChaCha20Blake3::Reader.new(#{src.dump}, key: #{key.dump})
      Process.wait(fork do
        writer.write("child") rescue print "refused "
        writer.close rescue print "refused "
        print reader.read.size, " "
      end)
      (writer << reader.read.size).close
    RUBY
    assert_equal "before #{4 * CHUNK}", read_file(dst)
  end

  def test_a_child_forked_during_a_write_gets_an_error
    assert_equal "RuntimeError", run_script(<<~RUBY)
      sink = Object.new
      def sink.write(_) = sleep
      writer = ChaCha20Blake3::Writer.new(sink, key: #{key.dump})
      thread = Thread.new { writer.write("a" * 200_000) }
      Thread.pass until thread.stop?
      Process.wait(fork { writer.close rescue print $!.class })
    RUBY
  end

  def test_under_gc_stress_and_compaction
    assert_equal "one\ntwo\n", run_script(<<~RUBY)
      writer = ChaCha20Blake3::Writer.new(io = StringIO.new, key: "k" * 32)
      GC.compact
      GC.stress = true
      writer.puts("one", "two")
      writer.close
      reader = ChaCha20Blake3::Reader.new(StringIO.new(io.string), key: "k" * 32)
      GC.compact
      print reader.gets, reader.read
    RUBY
  end
end
