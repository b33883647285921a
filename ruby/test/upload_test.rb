# frozen_string_literal: true

require_relative "file_helper"
require_relative "page_helper"
require "net/http"
require "socket"

class UploadTest < FileTestCase
  include PageHelper

  def test_it_has_the_size_that_it_says_however_it_is_read
    random = Random.new(1)
    FILE_SIZES.product([{}, { chunk_size: 4096, armor: true }]) do |size, layout|
      File.binwrite(src, bytes(size))
      ChaCha20Blake3.encrypting(src, key:, **layout) do |upload|
        file = upload.readpartial(100)
        Array.new(6) { [0, 1, 8192, 1_200_000].sample(random:) }.each do |length|
          expected = [length, upload.size - file.size].min
          file << (piece = upload.read(length, "old".b).to_s)
          assert_equal expected, piece.bytesize
        end
        upload.each { file << _1 }
        assert_equal [file.size] * 2, [upload.size, upload.size_for(size)]
        assert_equal [nil, ""], [upload.read(1), upload.read]
        assert_raises(EOFError) { upload.readpartial(1) }
        assert_bytes bytes(size), decrypted(file)
      end
    end
  end

  def test_copy_stream_takes_it_and_an_io_is_read_from_its_start_and_left_open
    File.open(src, "w+b") do |file|
      file.write(bytes(200_000))
      ChaCha20Blake3.encrypting(file, key:) { assert_equal _1.size, IO.copy_stream(_1, dst) }
      refute_predicate file, :closed?
    end
    assert_bytes bytes(200_000), read_file(dst)
  end

  def test_a_bad_source_never_looks_like_a_whole_file
    [[Mine, nil, Mine, /Mine/], [EOFError, nil, IOError, /source raised EOFError/],
     [StopIteration, nil, IOError, /source raised/], ["x", 2 * CHUNK, IOError, /more than the expected/],
     [nil, 3 * CHUNK, IOError, /ended after 131072 of 196608 bytes/]].each do |last, size, type, cause|
      upload = ChaCha20Blake3.encrypting(trickle(bytes(2 * CHUNK), last), key:, size:)
      assert_match cause, assert_raises(type) { IO.copy_stream(upload, dst) }.message
      assert_match(/earlier call failed/, assert_raises(IOError) { upload.read }.message)
      assert_operator File.size(dst), :>, CHUNK
      assert_raises(DecryptionError) { read_file(dst) }
    end
  end

  def test_a_file_that_shrinks_fails
    File.write(src, "text")
    ChaCha20Blake3.encrypting(src, key:) do |upload|
      File.truncate(src, 1)
      assert_match(/ended after 1 of 4/, assert_raises(IOError) { upload.read }.message)
    end
  end

  def test_a_source_that_can_seek_but_has_no_length_has_no_size
    ChaCha20Blake3.encrypting("/dev/zero", key:) { assert_equal [nil, 9], [_1.size, _1.read(9).size] }
    skip "only Linux has /proc" unless RUBY_PLATFORM.include?("linux")
    assert_match(/^Pid:/, decrypted(ChaCha20Blake3.encrypting("/proc/self/status", key:, &:read)))
  end

  def test_net_http_sends_one_of_unknown_size_in_chunks
    upload = ChaCha20Blake3.encrypting(trickle(bytes(CHUNK), "", "end"), key:)
    assert_nil upload.size
    received = receive do |url|
      request = Net::HTTP::Put.new(url, "Transfer-Encoding" => "chunked", "Content-Type" => "a/b")
      request.body_stream = upload
      Net::HTTP.start(url.host, url.port, nil) { _1.request(request) }
    end
    assert_bytes "#{bytes(CHUNK)}end", decrypted(received)
  end

  def test_the_manual
    page = "docs/guides/ruby-streams.md"
    received = receive { run_program(page, program(File.join(ROOT, page)), env: { "UPLOAD_URL" => _1.to_s }) }
    assert_equal "a key", ChaCha20Blake3.inspect_file(StringIO.new(received)).opens_with
  end

  private

  # Gives its pieces, and raises those that are classes.
  def trickle(*pieces) = duck(:read) { |_| pieces.shift.tap { raise _1 if _1.is_a?(Class) } }

  # Yields the URL of a server, and returns the body of the one request that it gets.
  def receive
    TCPServer.open("127.0.0.1", 0) do |server|
      thread = Thread.new { answer(server.accept) }
      yield URI("http://127.0.0.1:#{server.addr[1]}/")
      thread.value
    ensure
      thread.kill
    end
  end

  def answer(socket)
    length = socket.gets("\r\n\r\n")[/^content-length: (\d+)/i, 1]
    body = socket.read(length.to_i)
    until length || (size = socket.gets.hex).zero?
      body << socket.read(size + 2)[0, size]
    end
    socket.gets unless length
    socket.write("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
    body
  ensure
    socket.close
  end
end
