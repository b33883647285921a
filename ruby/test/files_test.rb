# frozen_string_literal: true

require_relative "file_helper"

class FilesTest < FileTestCase
  SAMPLES = File.join(ROOT, "crates/core/tests/samples/v1")

  def test_round_trips_in_place_at_chunk_boundaries
    FILE_SIZES.each do |size|
      File.binwrite(src, bytes(size))
      assert_nil ChaCha20Blake3.encrypt_file(Pathname(src), src, key:)
      assert_bytes bytes(size), read_file(src)
      ChaCha20Blake3.decrypt_file(src, Pathname(src), key:)
      assert_bytes bytes(size), File.binread(src)
      assert_equal 0o600, File.stat(src).mode & 0o777
    end
  end

  def test_every_algorithm_is_written_and_the_samples_of_the_core_open
    sample_key = ChaCha20Blake3.load_key("#{SAMPLES}/key.txt")
    File.write(src, "text")
    plaintexts = LENGTHS.map do |algorithm, (_, _, tag_size)|
      ChaCha20Blake3.encrypt_file(src, dst, key:, algorithm:)
      assert_equal ["text", encrypted("text").bytesize - 32 + tag_size], [read_file(dst), File.size(dst)]
      Reader.open("#{SAMPLES}/#{algorithm}.ccb3", key: sample_key, &:read)
    end
    assert_equal 1, plaintexts.uniq.size
    refute_empty plaintexts.first
  end

  def test_each_secret_opens_the_file_and_a_passphrase_means_its_text
    identity = Identity.generate
    File.write(src, "text")
    ChaCha20Blake3.encrypt_file(src, dst, key:, passphrase: "café".encode("ISO-8859-1"), aad: "a",
                                          recipients: [Identity.generate.recipient, identity.recipient])
    passphrase = "cafe\u0301".encode("UTF-16LE")
    [{ key: [key.reverse, key] }, { identity: }, { passphrase: }].each do |secret|
      ChaCha20Blake3.decrypt_file(dst, path("out"), aad: "a", **secret)
      assert_equal "text", File.read(path("out"))
    end
    assert_match(/aad/, assert_raises(DecryptionError) { read_file(dst) }.message)
    assert_raises(DecryptionError) { Reader.new(dst, identity: Identity.generate, aad: "a") }
  end

  def test_bad_secrets_are_refused
    File.write(src, "text")
    assert_untouched do
      [{}, { key: "short" }, { key: [] }, { passphrase: "" }, { passphrase: "\xFF" }, { recipients: "x" },
       { passphrase: "é".b }, { key:, algorithm: "rot13" }, { key:, identity: nil }].each do |secrets|
        assert_nil assert_raises(ArgumentError) { ChaCha20Blake3.encrypt_file(src, dst, **secrets) }.cause
      end
      [{ key: 1 }, { key: [nil] }, { passphrase: 1 }, { key:, aad: nil }, { identity: "x" }].each do |secrets|
        assert_raises(TypeError) { ChaCha20Blake3.decrypt_file(src, dst, **secrets) }
      end
      assert_raises(ArgumentError) { ChaCha20Blake3.decrypt_file(src, dst, key:, passphrase: "both") }
    end
  end

  def test_failures_leave_the_destination
    assert_untouched do
      error = assert_raises(Errno::ENOENT) { ChaCha20Blake3.encrypt_file(src, dst, key:) }
      assert_includes error.message, src
      assert_raises(Errno::EISDIR) { ChaCha20Blake3.encrypt_file(@directory, dst, key:) }
      assert_raises(ArgumentError) { ChaCha20Blake3.encrypt_file("a\0b", dst, key:) }
    end
    File.binwrite(src, encrypted(bytes(3 * CHUNK)).chop)
    assert_untouched { assert_raises(DecryptionError) { ChaCha20Blake3.decrypt_file(src, dst, key:) } }
  end

  def test_the_last_progress_call_can_still_stop_the_job
    File.write(src, "text")
    assert_untouched do
      assert_raises(Mine) { ChaCha20Blake3.encrypt_file(src, dst, key:) { |*at| raise Mine if at == [4, 4] } }
      assert_equal(:out, ChaCha20Blake3.encrypt_file(src, dst, key:) { break :out })
      assert_equal :out, catch(:tag) { ChaCha20Blake3.encrypt_file(src, dst, key:) { throw :tag, :out } }
    end
  end

  def test_interrupts_stop_a_job_on_a_silent_pipe
    File.mkfifo(src)
    job = -> { ChaCha20Blake3.encrypt_file(src, dst, key:) }
    assert_untouched do
      assert_raises(Timeout::Error) { Timeout.timeout(0.05) { job.call } }
      waiting_thread { job.call }.kill.join
      output = run_script(<<~RUBY)
        trap("INT", "DEFAULT") # A shell starts its background jobs with this signal ignored.
        begin
          ChaCha20Blake3.encrypt_file(#{src.dump}, #{dst.dump}, key: "k" * 32) do
            $signal ||= spawn("kill -INT \#{Process.pid}")
          end
        rescue Interrupt
          print "stopped"
        end
      RUBY
      assert_equal "stopped", output
    end
  end

  def test_a_child_forked_from_the_progress_block_cannot_go_on
    File.write(src, "text")
    assert_match(/fork/, run_script(<<~RUBY))
      begin
        ChaCha20Blake3.encrypt_file(#{src.dump}, #{dst.dump}, key: #{key.dump}) { Process.wait if fork }
      rescue RuntimeError => e
        puts e.message
      end
    RUBY
    assert_equal "text", read_file(dst)
  end

  def test_key_files_are_private_and_never_replaced
    ChaCha20Blake3.save_key(Pathname(dst), key)
    assert_equal 0o600, File.stat(dst).mode & 0o777
    assert_raises(Errno::EEXIST) { ChaCha20Blake3.save_key(dst, key.reverse) }
    assert_raises(Errno::EEXIST) { Identity.generate.save(dst) }
    assert_raises(ArgumentError) { Writer.new(dst, key:) }
    assert_raises(ArgumentError) { Identity.load(dst) }
    assert_equal key, ChaCha20Blake3.load_key(dst)
  end

  def test_an_identity_is_stored_only_on_request
    identity = Identity.generate
    identity.save(dst)
    copies = [Identity.load(dst), Identity.parse(File.read(dst)), Identity.parse(identity.encode)]
    assert_equal [identity.recipient] * 3, copies.map(&:recipient)
    refute_includes identity.inspect, identity.encode
    assert Ractor.shareable?(identity)
    assert_raises(ArgumentError) { Identity.parse(identity.recipient) }
    assert_raises(TypeError) { Marshal.dump(identity) }
  end
end
