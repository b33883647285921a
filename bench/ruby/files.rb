# frozen_string_literal: true

# Times whole files beside ccb3 (the first argument), pieces beside the bare cipher, lines beside a
# plain file, and the calls for streams beside a Writer or Reader. All files are in tmpfs.

require "chacha20blake3"
require "tmpdir"
require_relative "harness"

CCB3 = File.expand_path(ARGV.fetch(0))
TITLE = "Ruby #{RUBY_VERSION[/\d+\.\d+/]}".freeze
KEY = ChaCha20Blake3.generate_key
PIECE = Random.bytes(64 << 10).freeze
WHOLE_SIZE = 256 << 20
PIECES = 512

def write_pieces(io, count = PIECES) = count.times { io.write(PIECE) }

def read_pieces(io, buffer = String.new)
  nil while io.read(PIECE.bytesize, buffer)
end

def encrypting(path, &) = ChaCha20Blake3::Writer.open(path, key: KEY, &)

def decrypting(path, &) = ChaCha20Blake3::Reader.open(path, key: KEY, &)

# Freeing the last round's output is not part of the work.
def making(path, &)
  ->(count) { Array.new(count) { Harness.time(1, &).tap { File.delete(path) } }.sum }
end

def whole_files
  File.open("plain", "wb") { write_pieces(_1, WHOLE_SIZE / PIECE.bytesize) }
  ChaCha20Blake3.encrypt_file("plain", "sealed", key: KEY)
  { "encrypt" => "plain", "decrypt" => "sealed" }.each do |verb, source|
    ours = making("out") { ChaCha20Blake3.public_send("#{verb}_file", source, "out", key: KEY) }
    ccb3 = making("out") { system(CCB3, verb, "-k", "key", "-o", "out", source, exception: true) }
    Harness.record("#{TITLE}: a file of 256 MiB", { "Ours" => ours, "ccb3" => ccb3 },
                   row: "#{verb}_file", bytes: WHOLE_SIZE)
  end
end

# Clearing each result spares the cipher the garbage collector.
def cipher_timers
  cipher = ChaCha20Blake3::Cipher.new(KEY)
  nonce = ChaCha20Blake3.generate_nonce
  sealed = cipher.encrypt(nonce, PIECE)
  [Harness.timer { PIECES.times { cipher.encrypt(nonce, PIECE).clear } },
   Harness.timer { PIECES.times { cipher.decrypt(nonce, sealed).clear } }]
end

def record_pieces(row, ours, cipher, plain)
  Harness.record("#{TITLE}: 32 MiB in pieces of 64 KiB",
                 { "Ours" => ours, "Cipher alone, 1 thread" => cipher, "Plain File" => plain },
                 row:, bytes: PIECES * PIECE.bytesize)
end

def writing(cipher)
  record_pieces("Writer to #{File::NULL}", Harness.timer { encrypting(File::NULL) { write_pieces(_1) } },
                cipher, Harness.timer { File.open(File::NULL, "wb") { write_pieces(_1) } })
  record_pieces("Writer to a file", making("out") { encrypting("out") { write_pieces(_1) } },
                cipher, making("out") { File.open("out", "wb") { write_pieces(_1) } })
end

def reading(cipher)
  File.open("plain", "wb") { write_pieces(_1) }
  ChaCha20Blake3.encrypt_file("plain", "sealed", key: KEY)
  record_pieces("Reader from a file", Harness.timer { decrypting("sealed") { read_pieces(_1) } },
                cipher, Harness.timer { File.open("plain", "rb") { read_pieces(_1) } })
end

def lines(width)
  size = File.write("plain", "#{'x' * (width - 1)}\n" * 200_000)
  ChaCha20Blake3.encrypt_file("plain", "sealed", key: KEY)
  ways = { "each_line" => ->(io) { io.each_line { nil } }, "gets" => ->(io) { nil while io.gets } }
  ways.each do |name, read|
    timers = { "Ours" => Harness.timer { decrypting("sealed", &read) },
               "Plain File" => Harness.timer { File.open("plain", "rb", &read) } }
    Harness.record("#{TITLE}: lines", timers, row: "#{name}, #{width} B", bytes: size)
  end
end

def copy(path, length, buffer = String.new)
  File.open(path, "rb") { |file| yield buffer while file.read(length, buffer) }
end

def record_stream(row, plain, &)
  Harness.record("#{TITLE}: streams of 32 MiB", { "Ours" => Harness.timer(&), "Writer or Reader" => plain },
                 row:, bytes: PIECES * PIECE.bytesize)
end

def writer_timer(length)
  Harness.timer { encrypting(File::NULL) { |writer| copy("plain", length) { writer.write(_1) } } }
end

def reader_timer = Harness.timer { File.open("sealed", "rb") { |io| decrypting(io) { read_pieces(_1) } } }

# Clearing each result spares the garbage collector, as a Writer does for a File.
def through(machine, path)
  copy(path, PIECE.bytesize) { machine.update(_1).clear }
  machine.finish
end

def streams
  record_stream("encrypting, by IO.copy_stream", writer_timer(1 << 20)) do
    ChaCha20Blake3.encrypting("plain", key: KEY) { IO.copy_stream(_1, File::NULL) }
  end
  record_stream("Encryptor", writer_timer(PIECE.bytesize)) do
    through(ChaCha20Blake3::Encryptor.new(key: KEY), "plain")
  end
  record_stream("Decryptor", reader_timer) { through(ChaCha20Blake3::Decryptor.new(key: KEY), "sealed") }
end

def ranges
  random = Random.new(1)
  offsets = Array.new(1000) { random.rand(PIECES * PIECE.bytesize) }
  decrypting("sealed") do |reader|
    seeking = Harness.timer { offsets.each { reader.seek(_1) && reader.read(100) } }
    record_stream("1,000 preads of 100 B", seeking) { offsets.each { reader.pread(100, _1) } }
  end
end

Dir.mktmpdir(nil, "/dev/shm") do |directory|
  Dir.chdir(directory) do
    ChaCha20Blake3.save_key("key", KEY)
    whole_files
    encrypt, decrypt = cipher_timers
    writing(encrypt)
    reading(decrypt)
    streams
    ranges
    [16, 100].each { lines(_1) }
  end
end
