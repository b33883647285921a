# frozen_string_literal: true

require_relative "file_helper"
require "blake2b"
require "objspace"
require "yaml"

# The process survives whatever we are asked, is left as it was, and is told no secret.
class HostTest < FileTestCase
  def test_a_stack_overflow_inside_a_large_call_is_only_an_exception
    assert_equal "3 true", run_script(<<~RUBY)
      require "chacha20blake3/digest"
      ChaCha20Blake3.threads = 4
      CIPHER = ChaCha20Blake3::Cipher.new("k" * 32)
      TEXT = "x" * (2 << 20)
      def walk(call) = (call.call; { a: 1 }.each { walk(call) })
      calls = [-> { CIPHER.seal(TEXT) }, -> { CIPHER.seal_many([TEXT[0, 8000]] * 40) },
               -> { ChaCha20Blake3::Digest::BLAKE3.digest(TEXT) }]
      overflows = calls.count do |call|
        Fiber.new { walk(call) }.resume
      rescue SystemStackError
        true
      end
      print overflows, " ", CIPHER.open(CIPHER.seal(TEXT)) == TEXT
    RUBY
  end

  def test_running_out_of_memory_is_an_exception
    on_linux
    ["CIPHER.seal_many(many)", "ring.seal('', aad: large)", "aes.decrypt('n' * 12, 't' * 2000, aad: large)",
     "ChaCha20Blake3::Writer.new(StringIO.new, key:, aad: large)", "reader.read"].each do |call|
      assert_equal "alive", run_script(<<~RUBY), call
        key = "k" * 32
        CIPHER = ChaCha20Blake3::Cipher.new(key)
        aes = ChaCha20Blake3::Cipher.new(key, algorithm: "aes-256-gcm")
        ring = ChaCha20Blake3::Keyring.new({ 1 => key }, current: 1)
        many, large = ["x" * 2000] * 100_000, "x" * (100 << 20)
        ChaCha20Blake3::Writer.open(#{src.dump}, key:) { _1 << large } if #{call == 'reader.read'}
        reader = ChaCha20Blake3::Reader.new(#{src.dump}, key:) if #{call == 'reader.read'}
        Process.setrlimit(:AS, (File.read("/proc/self/status")[/VmSize:\\s*(\\d+)/, 1].to_i << 10) + (30 << 20))
        begin
          #{call}
        rescue NoMemoryError
          GC.start
          print CIPHER.open(CIPHER.seal("alive"))
        end
        print " and skipped" if (reader&.read(1) rescue nil)
      RUBY
    end
  end

  def test_no_setting_or_advice_remains
    on_linux
    assert_equal "true false", run_script(<<~RUBY)
      setting = -> { File.read("/proc/self/status")[/^THP_enabled.*/] }
      before = setting.call
      sealed = ChaCha20Blake3::Cipher.new("k" * 32).seal("x" * (8 << 20))
      print setting.call == before, " ", File.read("/proc/self/smaps").include?(" hg") && sealed
    RUBY
  end

  def test_dropped_readers_give_their_descriptors_back_and_state_their_size
    File.binwrite(src, encrypted(bytes(3 * CHUNK)))
    size = Reader.open(src, key:) { _1.read && ObjectSpace.memsize_of(_1.instance_variable_get(:@native)) }
    assert_operator size, :>, CHUNK
    assert_equal "500", run_script(<<~RUBY)
      Process.setrlimit(:NOFILE, 32)
      print 500.times { ChaCha20Blake3::Reader.new(#{src.dump}, key: #{key.dump}.b) }
    RUBY
  end

  def test_a_ractor_reads_lines
    File.binwrite(src, encrypted("a\nb\n"))
    assert_equal "a\nb\n", run_script(<<~RUBY)
      ractor = Ractor.new do
        ChaCha20Blake3::Reader.open(#{src.dump}, key: #{key.dump}.b) { _1.gets + _1.readlines.join }
      end
      print ractor.respond_to?(:value) ? ractor.value : ractor.take
    RUBY
  end

  def test_no_secret_is_repeated_or_made_of_nothing
    text = ChaCha20Blake3.encode_key(key)
    [-> { ChaCha20Blake3.load_key(text) }, -> { Identity.load(text) }, -> { Reader.new(text, key:) },
     -> { ChaCha20Blake3.encrypt_file(text, StringIO.new, key:) }].each do |call|
      refute_includes argument_error(&call), text
    end
    hash_key = Blake2b::Key.from_string("k")
    [Marshal, YAML].product([hash_key, Blake2b.new(32, hash_key)]) do |format, object|
      assert_raises(TypeError) { format.dump(object) }
    end
    assert_match(/empty/, argument_error { ChaCha20Blake3.derive_key("context", "") })
  end

  private

  def on_linux = (skip "it reads Linux's /proc" unless RUBY_PLATFORM.include?("linux"))
end
