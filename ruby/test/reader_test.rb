# frozen_string_literal: true

require_relative "file_helper"

class ReaderTest < FileTestCase
  def test_random_calls_give_what_a_file_gives
    random = Random.new(5)
    [0, 9, CHUNK, 200_000].each do |size|
      text = Array.new(size) { ["a", "b", "ab", "\n", "\r\n", "é", "€"].sample(random:) }.join
      File.binwrite(src, text.byteslice(0, size).scrub("a"))
      ChaCha20Blake3.encrypt_file(src, dst, key:)
      File.open(src, "rb:UTF-8") do |file|
        Reader.open(dst, key:, encoding: "UTF-8") do |reader|
          1500.times do
            call = random_call(random, size)
            assert_equal outcome(file, *call), outcome(reader, *call), call.inspect
          end
        end
      end
    end
  end

  def test_lines_and_separators_that_span_chunks
    text = "#{'a' * (CHUNK - 1)}\r\n#{'b' * 3 * CHUNK}\r\n\n\n\nlast"
    File.write(src, text)
    file = encrypted(text)
    [[], ["\r\n"], [""], [nil], [70_000], ["\n", 70_000]].product([false, true]) do |arguments, chomp|
      assert_equal File.readlines(src, *arguments, chomp:), reader(file).readlines(*arguments, chomp:)
    end
    assert_equal [5, 6], reader(file).then { [_1.each_line.take(5).size, _1.gets && _1.lineno] }
  end

  def test_a_limit_does_not_split_a_character
    assert_equal %w[a€ 😀 b], reader(encrypted("a€😀b"), encoding: "UTF-8").readlines(2)
    assert_raises(ArgumentError) { reader(encrypted(""), encoding: "UTF-16LE") }
  end

  def test_buffers
    reader = reader(encrypted("abcdef"))
    buffer = +"old"
    assert_raises(FrozenError) { reader.read(1, "frozen") }
    assert_same buffer, reader.read(2, buffer)
    assert_equal %w[ab cdef], [buffer.dup, reader.readpartial(9, buffer).dup]
    assert_equal [nil, ""], [reader.read(1, buffer), buffer]
  end

  def test_damage_is_never_the_end_of_the_file_and_sticks
    file = encrypted(bytes(3 * CHUNK))
    [file.byteslice(0...-(CHUNK + 32)), flip(file, file.bytesize - 1), "#{file}x"].each do |damaged|
      reader = reader(damaged)
      assert_bytes bytes(3 * CHUNK)[0, CHUNK], reader.read(CHUNK)
      %i[read gets eof? rewind size].each { |name| assert_raises(DecryptionError) { reader.send(name) } }
      assert_raises(DecryptionError) { reader(damaged).size }
    end
  end

  def test_a_pipe_gives_each_chunk_as_it_comes_and_cannot_seek
    IO.pipe do |input, output|
      writer = Writer.new(output, key:)
      thread = Thread.new { writer.write("a" * ((2 * CHUNK) + 1)) }
      reader = Reader.new(input, key:)
      assert_raises(Errno::ESPIPE) { reader.seek(1) }
      assert_equal CHUNK, reader.readpartial(9 * CHUNK).bytesize
      assert_raises(Timeout::Error) { Timeout.timeout(0.05) { reader.read } }
      assert_raises(IOError) { reader.read }
      thread.join && writer.abort
    end
  end

  def test_any_object_that_reads_will_do
    io = StringIO.new(encrypted("text"))
    reader = Reader.new(duck(:read) { |length| io.read([length, 3].min) }, key:)
    assert_raises(Errno::ESPIPE) { reader.size }
    assert_equal "text", reader.read
    assert_raises(IOError) { Reader.new(duck(:read) { |length| "x" * (length + 1) }, key:) }
    assert_raises(TypeError) { Reader.new(duck(:read) { |_| 1 }, key:) }
  end

  def test_exceptions_and_jumps_from_the_io_come_out_unchanged
    error = Mine.new
    assert_same error, assert_raises(Mine) { Reader.new(duck(:read) { |_| raise error }, key:) }
    assert_equal 7, catch(:tag) { Reader.new(duck(:read) { |_| throw :tag, 7 }, key:) }
  end

  def test_a_file_may_start_inside_an_io_which_stays_open
    io = StringIO.new("prefix".b + encrypted(bytes(3 * CHUNK)))
    io.pos = 6
    reader = Reader.open(io, key:) do |opened|
      opened.seek(-2, :END)
      assert_bytes bytes(3 * CHUNK)[-2..], opened.read
      opened
    end
    assert_equal [true, false], [reader.closed?, io.closed?]
    assert_raises(IOError) { reader.read }
  end

  private

  def random_call(random, size)
    length = random.rand(2**random.rand(18))
    [[:read, length], [:read], [:gets], [:gets, "ba"], [:gets, ""], [:readline], [:getbyte], [:eof?], [:size],
     [:rewind], [:read, -1], [:read, 0], [:readpartial, 1], [:readpartial, 0], [:gets, 0],
     [:seek, random.rand(-2..size + 2)], [:seek, -length, :CUR], [:seek, -length, 2]].sample(random:)
  end

  def outcome(io, *call)
    result = io.send(*call)
    [result, (result.encoding if result.is_a?(String)), io.pos, io.lineno]
  rescue EOFError, ArgumentError, Errno::EINVAL => e
    e.class
  end
end
