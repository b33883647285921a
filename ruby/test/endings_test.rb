# frozen_string_literal: true

require_relative "file_helper"
require "tempfile"
require "zlib"

# Each way out of a writer seals the whole file, or keeps the old one and says so. No reader skips.
class EndingsTest < FileTestCase
  def test_closing_during_an_exception_keeps_the_old_file
    assert_untouched do
      assert_raises(Mine) { ensuring_close { raise Mine } }
      assert_raises(Mine) { Zlib::GzipWriter.wrap(Writer.new(dst, key:)) { raise Mine } }
      assert_raises(IOError) { loop { ensuring_close { [].each.next } } }
      capture_io do
        assert_raises(Timeout::Error) { Timeout.timeout(0.01) { ensuring_close { sleep } } }
        assert_raises(Timeout::Error) { Timeout.timeout(0.01) { Writer.open(dst, key:) { sleep } } }
        assert_raises(Timeout::Error) do
          Timeout.timeout(0.01) { Zlib::GzipWriter.wrap(Writer.new(dst, key:)) { sleep } }
        end
      end
      assert_output(nil, /not sealed/) { Thread.new { ensuring_close { Thread.exit } }.join }
    end
  end

  def test_a_swallowed_exception_does_not_let_the_block_seal_a_fragment
    assert_untouched do
      assert_raises(IOError) do
        Writer.open(dst, key:) { |io| assert_raises(Mine) { Zlib::GzipWriter.wrap(io) { raise Mine } } }
      end
    end
  end

  def test_an_earlier_exception_or_a_timeout_that_is_not_reached_is_no_reason_to_discard
    raise Mine
  rescue Mine
    Timeout.timeout(60) { ensuring_close { _1 << "text" } }
    assert_equal "text", read_file(dst)
  end

  def test_a_timeout_that_has_been_rescued_is_no_reason_to_discard
    Timeout.timeout(60) do
      ensuring_close do |io|
        assert_raises(Timeout::Error) { Timeout.timeout(0.01) { sleep } }
        io << "text"
      end
    end
    assert_equal "text", read_file(dst)
  end

  def test_files_work_in_a_ractor
    output, = program(<<~RUBY)
      Warning[:experimental] = false
      ractor = Ractor.new(ARGV[0], key) do |path, key|
        ChaCha20Blake3::Writer.open(path, key:) { _1.puts "text" }
        ChaCha20Blake3::Reader.open(path, key:, &:gets)
      end
      print ractor.respond_to?(:value) ? ractor.value : ractor.take
    RUBY
    assert_equal "text\n", output
  end

  def test_a_program_that_ends_without_sealing_says_so
    scripts = {
      "Writer.open(ARGV[0], key:) { exit }" => false,
      "def f(key) = Writer.open(ARGV[0], key:) { _1 << 1; return }; f(key)" => false,
      "w = Writer.new(ARGV[0], key:); begin; exit; ensure; w.close; end" => false,
      "at_exit { w = Writer.new(ARGV[0], key:); begin; exit; ensure; w.close; end }" => false,
      "Writer.new(ARGV[0], key:) << 1" => true,
      "q = Queue.new; Thread.new { Writer.open(ARGV[0], key:) { q << 1; sleep } }; q.pop" => true
    }
    scripts.each do |script, succeeds|
      assert_untouched do
        output, status = program(script)
        assert_equal succeeds, status.success?, script
        assert_match(/not sealed/, output, script)
      end
    end
  end

  def test_at_exit_can_seal_after_a_successful_exit
    output, status = program("w = Writer.new(ARGV[0], key:) << 1; at_exit { w.close }; exit")
    assert_equal ["", true, "1"], [output, status.success?, read_file(dst)]
  end

  def test_a_sink_that_cannot_flush_gets_the_whole_file
    sink = StringIO.new
    sink.define_singleton_method(:flush) { raise NotImplementedError }
    Writer.open(sink, key:) { (_1 << "text").flush }
    assert_equal "text", decrypted(sink.string)
  end

  def test_whole_files_work_through_open_ios
    [-> { Tempfile.new }, -> { StringIO.new(String.new) }].each do |temporary|
      source, middle, result = Array.new(3) { temporary.call.tap(&:binmode) }
      source.write(bytes(3000))
      result.tap { _1.write(bytes(9000)) }.rewind
      progress = []
      ChaCha20Blake3.encrypt_file(source, middle, key:) { |*numbers| progress = numbers }
      assert_equal [3000, 3000], progress
      assert_bytes bytes(3000), decrypted(middle.read)
      ChaCha20Blake3.decrypt_file(middle, result, key:)
      assert_bytes bytes(3000), result.read
      ChaCha20Blake3.decrypt_file(middle, dst, key:)
      assert_equal [bytes(3000), 0o600], [File.binread(dst), File.stat(dst).mode & 0o777]
      assert_raises(ArgumentError) { ChaCha20Blake3.encrypt_file(source, result, key:) }
    end
  end

  def test_a_file_is_not_its_own_destination_even_before_it_is_flushed
    file = Tempfile.new.tap { _1.write("text") }
    error = assert_raises(ArgumentError) { ChaCha20Blake3.encrypt_file(file.path, file, key:) }
    assert_match(/overwrite the input/, error.message)
  end

  def test_interrupted_readlines_leaves_no_gap
    source = StringIO.new(encrypted("line\n" * CHUNK))
    reader = Reader.new(source, key:)
    reader.define_singleton_method(:each_line) { Enumerator.new { (_1 << gets) && raise(Mine) } }
    assert_raises(Mine) { reader.readlines }
    assert_raises(IOError) { reader.read }
  end

  def test_a_closed_tempfile_stands_for_its_path_and_a_failure_leaves_a_path_alone
    source = Tempfile.new.tap { _1.write("text") }.tap(&:close)
    ChaCha20Blake3.encrypt_file(source, src, key:)
    assert_equal "text", read_file(src)
    assert_untouched do
      cut = StringIO.new(encrypted(bytes(3 * CHUNK)).chop)
      assert_raises(DecryptionError) { ChaCha20Blake3.decrypt_file(cut, dst, key:) }
      assert_raises(Mine) { ChaCha20Blake3.encrypt_file(cut, dst, key:) { raise Mine } }
    end
  end

  def test_a_reader_never_skips_after_a_timeout
    plaintext = bytes(24 << 20)
    File.binwrite(src, encrypted(plaintext))
    20.times do |attempt|
      Reader.open(src, key:) do |reader|
        got = nil
        seconds = 0.0002 * (attempt + 1)
        assert_raises(Timeout::Error) { Timeout.timeout(seconds) { (got = reader.read) && sleep } }
        assert_bytes plaintext, (got || "".b) + reader.read
      rescue IOError => e
        assert_match(/earlier call failed/, e.message)
      end
    end
  end

  def test_an_interrupt_while_a_file_opens_comes_out_as_itself
    File.mkfifo(src)
    stuck = duck(:read) { |_| sleep }
    [-> { Reader.new(stuck, key:) }, -> { ChaCha20Blake3.load_key(src) },
     -> { Identity.load(src) }].each do |open|
      assert_raises(Timeout::Error) { Timeout.timeout(0.02) { open.call } }
      assert_nil waiting_thread(&open).kill.value
    end
  end

  def test_a_signal_handler_can_seal
    output, = program(<<~RUBY)
      w = Writer.new(ARGV[0], key:) << 1
      trap(:USR1) { w.close; exit }
      Process.kill(:USR1, $$)
      sleep
    RUBY
    assert_equal ["", "1"], [output, read_file(dst)]
  end

  private

  def ensuring_close
    writer = Writer.new(dst, key:)
    yield writer
  ensure
    writer.close
  end

  def program(script)
    prelude = "Writer = ChaCha20Blake3::Writer; key = #{key.dump}.b"
    Open3.capture2e(RbConfig.ruby, "-I#{ROOT}/ruby/lib", "-rchacha20blake3", "-e", prelude, "-e", script, dst)
  end
end
