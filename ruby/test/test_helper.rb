# frozen_string_literal: true

require "minitest/autorun"
require "open3"
require "rbconfig"
require "chacha20blake3"

Warning[:experimental] = false # Ractor and IO::Buffer

class TestCase < Minitest::Test
  Cipher = ChaCha20Blake3::Cipher
  Keyring = ChaCha20Blake3::Keyring
  Hazmat = ChaCha20Blake3::Hazmat
  Stream = ChaCha20Blake3::Stream
  DecryptionError = ChaCha20Blake3::DecryptionError

  ROOT = File.expand_path("../..", __dir__)
  KEY = (0...32).to_a.pack("C*").freeze
  NONCE = (32...56).to_a.pack("C*").freeze

  # The extension releases the GVL from this many bytes of input.
  LARGE = 2 << 20
  # Both sides of each length at which Ruby or the extension holds a String differently.
  SIZES = [0, 1, 23, 24, 615, 616, 640, 967, 968, 991, 992, 1023, 1024, 1025, 70_001,
           LARGE - 25, LARGE - 24, LARGE + 1].freeze

  # The lengths of each algorithm's key, nonce and tag.
  LENGTHS = {
    "chacha20-blake3" => [32, 24, 32], "chacha20-poly1305" => [32, 12, 16],
    "xchacha20-poly1305" => [32, 24, 16], "aes-256-gcm" => [32, 12, 16],
    "aes-128-gcm" => [16, 12, 16], "aes-256-gcm-siv" => [32, 12, 16],
    "aegis-256x4" => [32, 32, 32], "aegis-128x4" => [16, 16, 32], "aegis-256" => [32, 32, 32]
  }.freeze
  SEALING = %w[chacha20-blake3 xchacha20-poly1305 aes-256-gcm-siv aegis-256x4 aegis-128x4 aegis-256].freeze

  # Defines a test class whose `key`, `nonce`, `cipher` and `ring` are those of `algorithm`.
  def self.for_algorithm(algorithm, topic, &)
    test = Object.const_set("#{topic}#{algorithm.split('-').map(&:capitalize).join}Test", Class.new(self))
    test.define_method(:algorithm) { algorithm }
    test.class_eval(&)
  end

  private

  def algorithm = "chacha20-blake3"

  def key = KEY[0, LENGTHS.fetch(algorithm)[0]]

  def nonce = (NONCE * 2)[0, LENGTHS.fetch(algorithm)[1]]

  def cipher = @cipher ||= Cipher.new(key, algorithm:)

  def ring = @ring ||= Keyring.new({ 7 => key, 1 => key.reverse }, current: 7, algorithm:)

  def argument_error(&) = assert_raises(ArgumentError, &).message

  def new_stream = Stream.new(KEY, NONCE)

  def bytes(size) = Random.new(size).bytes(size)

  def hex(string) = string.unpack1("H*")

  def flip(string, index) = string.dup.tap { _1.setbyte(index, _1.getbyte(index) ^ 1) }

  # Like assert_equal, but a failure does not print megabytes.
  def assert_bytes(expected, actual)
    assert expected.b.eql?(actual), -> { "#{expected.bytesize} bytes expected; #{actual.bytesize} others" }
  end

  # Runs a new Ruby that can load the gem, and returns what it printed.
  def run_ruby(*arguments, env: {}, **options)
    command = [RbConfig.ruby, "-I", File.join(ROOT, "ruby/lib"), *arguments]
    output, status = Open3.capture2e(env, *command, **options)
    assert_predicate status, :success?, output
    output
  end

  def run_script(script, env: {}) = run_ruby("-W0", "-rchacha20blake3", "-e", script, env:)

  # Locks `string` and yields a buffer that writes to its bytes, as a blocked `IO#read` would.
  def with_buffer(string, &)
    return IO::Buffer.for(string, &) if RUBY_VERSION >= "3.2"

    IO::Buffer.for(string).tap(&).free
  end

  # Starts `work` in a thread, and yields that thread while it is inside a call, without the GVL.
  # `work` must not sleep for any other reason. It runs again if it ends before we see it there.
  def mid_call(work)
    50.times do
      worker = Thread.new(&work)
      worker.report_on_exception = false
      Thread.pass while worker.status == "run"
      next worker.join unless worker.status == "sleep"

      yield worker if block_given?
      return worker.value
    end
    flunk "the call never released the GVL"
  end
end
