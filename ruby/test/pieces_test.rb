# frozen_string_literal: true

require_relative "file_helper"

# Encryptor, Decryptor and Reader#pread.
class PiecesTest < FileTestCase
  Encryptor = ChaCha20Blake3::Encryptor
  Decryptor = ChaCha20Blake3::Decryptor

  def test_any_pieces_give_the_same_file_and_plaintext
    identity = Identity.generate
    random = Random.new(1)
    FILE_SIZES.product([{}, { chunk_size: 4096, armor: true }, { format: "age" }]) do |size, layout|
      encryptor = Encryptor.new(recipients: identity.recipient, **layout)
      decryptor = Decryptor.new(identity:)
      file = through(encryptor, bytes(size), random)
      assert_equal encryptor.size_for(size), file.bytesize
      assert_bytes bytes(size), through(decryptor, file, random)
      [encryptor, decryptor].product([[:update, "x"], [:finish]]) do |ended, call|
        assert_raises(IOError) { ended.public_send(*call) }
      end
    end
  end

  def test_a_decryptor_gives_each_chunk_promptly_and_only_finish_accepts_the_file
    text = bytes(3 * CHUNK)
    file = encrypted(text)
    stride = CHUNK + 32
    assert_bytes text[0, CHUNK], Decryptor.new(key:).update(file[..(-2 * stride)])
    ["", file[0, 50], file[...-stride], file[...-1], "#{file}x", flip(file, -CHUNK)].each do |bad|
      decryptor = Decryptor.new(key:)
      assert_raises(DecryptionError) { assert(text.start_with?(decryptor.update(bad))) && decryptor.finish }
      assert_raises(DecryptionError, IOError) { decryptor.finish }
    end
  end

  def test_a_wrong_argument_loses_nothing
    encryptor, decryptor = [Encryptor, Decryptor].map { _1.new(key:) }
    [encryptor, decryptor].each do |machine|
      assert_raises(TypeError) { machine.update(nil) }
      assert_raises(TypeError) { machine.dup }
    end
    assert_equal "", decryptor.update(encryptor.finish) + decryptor.finish
  end

  def test_a_forked_child_cannot_go_on_encrypting
    assert_equal "true\ntrue\ntrue\n\na\n", run_script(<<~RUBY)
      key = ChaCha20Blake3.generate_key
      encryptor = ChaCha20Blake3::Encryptor.new(key:)
      upload = ChaCha20Blake3.encrypting(StringIO.new("a"), key:)
      Process.wait(fork do
        [-> { encryptor.update("x") }, -> { encryptor.finish }, -> { upload.read }].each do |call|
          call.call
        rescue RuntimeError => e
          puts e.message.include?("fork")
        end
      end)
      [encryptor.finish, upload.read].each { puts ChaCha20Blake3::Reader.new(StringIO.new(_1), key:).read }
    RUBY
  end

  def test_threads_can_pread_while_another_reads_on
    text = bytes(700_000)
    Writer.open(dst, key:, chunk_size: 4096) { _1 << text }
    File.binwrite(src, "prefix#{File.binread(dst)}")
    File.open(src, "rb") do |file|
      [dst, file.tap { _1.read(6) }, seeking(File.binread(dst))].each do |source|
        reader = Reader.new(source, key:)
        threads = Array.new(3) { |seed| Thread.new { pread_at_random(reader, text, Random.new(seed)) } }
        assert_bytes text, Array.new(700) { reader.read(1000).tap { Thread.pass } }.join
        threads.each(&:join)
        assert_equal text.size, reader.pos
        reader.close
        assert_raises(IOError) { reader.pread(1, 0) }
      end
    end
  end

  def test_pread_has_the_conventions_of_io
    reader = reader(encrypted("text"))
    assert_same (buffer = +"old"), reader.pread(9, 2, buffer)
    assert_equal ["xt", ""], [buffer, reader.pread(0, 9)]
    assert_raises(EOFError) { reader.pread(1, 4) }
    assert_raises(ArgumentError) { reader.pread(-1, 0) }
    assert_raises(Errno::EINVAL) { reader.pread(1, -1) }
    assert_equal "text", reader.read
  end

  def test_pread_on_a_path_releases_the_gvl
    Writer.open(dst, key:) { _1 << bytes(LARGE) }
    Reader.open(dst, key:) { |reader| assert_bytes bytes(LARGE), mid_call(-> { reader.pread(LARGE, 0) }) }
  end

  def test_a_failed_pread_leaves_the_reader_as_it_was
    text = bytes(3 * CHUNK)
    reader = Reader.new(seeking(flip(encrypted(text), -1)), key:)
    assert_bytes text[0, 5], reader.read(5)
    [(2 * CHUNK) - 1, 10**12].each { |offset| assert_raises(DecryptionError) { reader.pread(2, offset) } }
    assert_bytes text[5, CHUNK], reader.read(CHUNK)
  end

  def test_opening_takes_one_or_two_reads_and_a_range_one_more
    identity = Identity.generate(pq: true)
    text = bytes(9 * CHUNK)
    %w[ccb3 age].product([[1, 1], [64, 2]]) do |format, (count, expected)|
      recipients = [identity.recipient] * count
      file = ChaCha20Blake3.encrypting(StringIO.new(text), recipients:, format:).read
      reads = 0
      reader = Reader.new(seeking(file) { reads += 1 }, identity:)
      assert_equal expected, reads
      assert_bytes text[(5 * CHUNK) - 50, 100], reader.pread(100, (5 * CHUNK) - 50)
      assert_equal expected + 1, reads
    end
  end

  private

  def through(machine, data, random)
    io = StringIO.new(data)
    out = String.new
    out << machine.update(io.read([0, 1, 100, CHUNK, 150_001, 5 << 19].sample(random:))) until io.eof?
    out << machine.finish
  end

  # A source without `pread`, which yields for each read.
  def seeking(file, &on_read)
    io = StringIO.new(file)
    duck(:read) { |length| io.read(length).tap { on_read ? on_read.call : Thread.pass } }.tap do |source|
      %i[seek pos].each { source.define_singleton_method(_1, &io.method(_1)) }
    end
  end

  def pread_at_random(reader, text, random)
    100.times do
      length = [1, 4096, 100_000, 1 << 60].sample(random:)
      offset = random.rand(text.size)
      assert_bytes text[offset, length], reader.pread(length, offset)
    end
  end
end
