# frozen_string_literal: true

require_relative "file_helper"
require "csv"
require "socket"
require "zlib"

class WriterTest < FileTestCase
  def test_pos_counts_bytes_of_plaintext
    writer = ChaCha20Blake3::Writer.new(StringIO.new, key:) << "é"
    writer.puts("a" * 70_000)

    assert_equal [70_003] * 2, [writer.pos, writer.tell]
    writer.abort
  end

  def test_any_division_into_writes_gives_the_same_plaintext
    random = Random.new(1)
    FILE_SIZES.each do |size|
      input = StringIO.new(bytes(size))
      Writer.open(dst, key:) { _1 << input.read(random.rand(2**random.rand(23))) until input.eof? }
      ChaCha20Blake3.decrypt_file(dst, src, key:)
      assert_bytes bytes(size), File.binread(src)
    end
  end

  def test_it_writes_what_a_file_would
    script = lambda do |io|
      [io.write("é", "\xFF".b, 1), io.write, io.puts, io.puts("a\n", [1, [:b]], "é"), io.print(1, nil),
       io.printf("%03d", 7), (io << 1.5 << "é".encode("UTF-16LE")).equal?(io), io.flush.equal?(io)]
    end
    assert_equal File.open(src, "wb", &script), Writer.open(dst, key:, &script)
    assert_equal File.binread(src), read_file(dst)
  end

  def test_gzip_csv_and_copy_stream
    rows = Array.new(9000) { [_1.to_s, "é,\n\"#{_1}"] }
    Writer.open(dst, key:) { |io| Zlib::GzipWriter.wrap(io) { |gzip| rows.each { gzip << _1.to_csv } } }
    unzipped = Reader.open(dst, key:) { Zlib::GzipReader.wrap(_1, encoding: "UTF-8", &:read) }
    assert_equal rows, CSV.parse(unzipped)

    Writer.open(dst, key:) { |io| CSV.new(io).then { |csv| rows.each { csv << _1 } } }
    assert_equal rows, Reader.open(dst, key:, encoding: "UTF-8") { CSV.new(_1).read }

    File.binwrite(src, bytes(200_000))
    Writer.open(dst, key:) { IO.copy_stream(src, _1) }
    assert_equal 200_000, Reader.open(dst, key:) { IO.copy_stream(_1, path("out")) }
    assert_bytes bytes(200_000), File.binread(path("out"))
  end

  def test_pipes_sockets_and_fifos
    File.mkfifo(src)
    [IO.pipe, UNIXSocket.pair, [src, src]].each do |input, output|
      thread = Thread.new { read_file(input) }
      Writer.open(output, key:) { _1.write(bytes(1 << 20)) }
      output.close_write unless output == src
      assert_bytes bytes(1 << 20), thread.value
      [input, output].grep(IO).each(&:close)
    end
  end

  def test_a_file_in_text_mode_is_neither_converted_nor_closed
    File.open(dst, "w:UTF-16LE", crlf_newline: true) do |file|
      Writer.open(file, key:) { _1.write(bytes(5000)) }
      assert_bytes bytes(5000), read_file(dst)
      refute_predicate file, :closed?
    end
  end

  def test_only_a_normal_end_of_the_block_seals
    assert_untouched do
      assert_raises(Mine) { Writer.open(dst, key:) { |io| Zlib::GzipWriter.wrap(io) { raise Mine } } }
      assert_raises(IOError) { Writer.open(dst, key:) { break } }
      assert_raises(IOError) { catch(:tag) { Writer.open(dst, key:) { throw :tag } } }
      Writer.open(dst, key:) { break _1.abort }
      Writer.open(dst, key:, &:abort)
      assert_output(nil, /not sealed/) { Thread.new { Writer.open(dst, key:) { Thread.exit } }.join }
    end
  end

  def test_outside_a_block_only_close_seals
    files = %i[close abort].map do |ending|
      StringIO.new.tap { Writer.new(_1, key:).tap { |io| io.write(bytes(2 * CHUNK)) }.send(ending) }
    end
    GC.start
    assert_bytes bytes(2 * CHUNK), decrypted(files.shift.string)
    files.each { |file| assert_raises(DecryptionError) { decrypted(file.string) } }
  end

  def test_a_closed_writer_takes_nothing_more
    Writer.open(dst, key:) do |writer|
      (writer << "text").close
      assert_predicate writer, :closed?
      assert_raises(IOError) { writer << "more" }
      refute_path_exists dst
    end
    writer = Writer.new(src, key:)
    assert_equal [nil] * 3, [writer.close, writer.close, writer.abort]
    assert_equal ["text", ""], [read_file(dst), read_file(src)]
  end

  def test_a_failure_of_the_io_comes_out_unchanged_and_sticks
    errors = [error = Mine.new]
    writer = Writer.new(duck(:write) { |_| raise errors.pop unless errors.empty? }, key:)
    assert_same error, assert_raises(Mine) { writer.write(bytes(2 * CHUNK)) }
    assert_raises(IOError) { writer.write("") }
    2.times { assert_raises(IOError) { writer.close } }
    assert_raises(IOError) { Writer.open(duck(:write) { |_| 1 }, key:) { _1 << "short" } }
    assert_raises(Errno::ENOENT) { Writer.new(path("no/such"), key:) }
    assert_raises(TypeError) { Writer.new(nil, key:) }
  end

  def test_an_io_may_keep_its_strings_and_change_ours
    parts = []
    plaintext = bytes(3 << 20)
    sink = StringIO.new
    sink.define_singleton_method(:write) { |part| (parts << part) && plaintext.clear }
    Writer.open(sink, key:) { _1.write(plaintext) }
    assert_bytes bytes(3 << 20), decrypted(parts.join)
  end
end
