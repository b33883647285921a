# frozen_string_literal: true

require_relative "test_helper"
require "fileutils"
require "pathname"
require "stringio"
require "timeout"
require "tmpdir"

# Gives each test an empty directory, in which `src` and `dst` are two paths.
class FileTestCase < TestCase
  Identity = ChaCha20Blake3::Identity
  Reader = ChaCha20Blake3::Reader
  Writer = ChaCha20Blake3::Writer

  CHUNK = 64 << 10
  FILE_SIZES = [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK, (3 << 20) + 5].freeze
  # An error that only a test raises.
  class Mine < StandardError; end

  def setup = @directory = Dir.mktmpdir

  def teardown = FileUtils.remove_entry(@directory)

  private

  def path(name) = File.join(@directory, name)

  def src = path("src")

  def dst = path("dst")

  def encrypted(plaintext) = StringIO.new.tap { |io| Writer.open(io, key:) { _1.write(plaintext) } }.string.b

  def decrypted(file) = reader(file).read

  def reader(file, **options) = Reader.new(StringIO.new(file), key:, **options)

  def read_file(path) = Reader.open(path, key:, &:read)

  # Yields with "old" in `dst`, and checks that the block leaves the directory as it was.
  def assert_untouched
    File.write(dst, "old")
    names = Dir.children(@directory).sort
    yield
    assert_equal ["old", names], [File.read(dst), Dir.children(@directory).sort]
  end

  # An object whose one method is the block.
  def duck(name, &) = Object.new.tap { _1.define_singleton_method(name, &) }

  # Starts a thread, and returns it once it is waiting.
  def waiting_thread(&)
    thread = Thread.new(&)
    thread.report_on_exception = false
    Thread.pass while thread.status == "run"
    thread
  end
end
