# frozen_string_literal: true

require_relative "test_helper"

class MemoryTest < TestCase
  def test_objects_and_the_error_class_survive_compaction
    assert_equal "text refused", run_script(<<~RUBY)
      ciphers = Array.new(100) { ChaCha20Blake3::Cipher.new("k" * 32) }
      sealed = ciphers.first.seal("text")
      GC.verify_compaction_references(toward: :empty, (RUBY_VERSION < "3.2" ? :double_heap : :expand_heap) => true)
      print ciphers.last.open(sealed)
      begin; ciphers.last.open(""); rescue ChaCha20Blake3::DecryptionError; print " refused"; end
    RUBY
  end

  def test_compaction_in_mid_call
    large = bytes(LARGE * 16)
    [[large, "aad"], ["text", large], [bytes(600), large]].each do |plaintext, aad|
      sealed = mid_call(-> { cipher.seal(plaintext.dup, aad: aad.dup) }) { GC.compact }
      assert_bytes plaintext, mid_call(-> { cipher.open(sealed.dup, aad: aad.dup) }) { GC.compact }
    end
  end

  def test_compaction_at_every_allocation
    assert_equal "[true, true, true]", run_script(<<~RUBY)
      cipher = ChaCha20Blake3::Cipher.new("k" * 32)
      text = Struct.new(:value) { def to_str = String.new(value, capacity: 4096) }
      GC.auto_compact = true
      GC.stress = true
      results = [10, 500, 3000].map do |size|
        sealed = cipher.seal(text.new("x" * size), aad: text.new("aad"))
        cipher.open(text.new(sealed), aad: text.new("aad")) == "x" * size
      end
      GC.stress = false
      print results
    RUBY
  end

  # AES decrypts before it knows that the tag is wrong. The child is given only ciphertext, and
  # searches its own heap and stack; the genuine message shows that the search can find plaintext.
  def test_a_forgery_leaves_no_plaintext_in_memory
    skip "memory is read from Linux's /proc" unless RUBY_PLATFORM.include?("linux")

    messages = LENGTHS.flat_map do |algorithm, (key_size, nonce_size)|
      key = KEY[0, key_size]
      nonce = bytes(nonce_size)
      [1000, 5000, LARGE].map do |size|
        ciphertext = Cipher.new(key, algorithm:).encrypt(nonce, "\xa7" * size)
        [algorithm, key, nonce, ciphertext]
      end
    end
    output = run_ruby("-rchacha20blake3", "-e", <<~'RUBY', stdin_data: Marshal.dump(messages))
      def plaintext_in_memory?
        File.foreach("/proc/self/maps").grep(/ rw-p \h+ 00:00 /).any? do |line|
          from, to = line.split(/[- ]/, 3).first(2).map(&:hex)
          memory = File.binread("/proc/self/mem", to - from, from)
          memory.match?(/\xa7{256}/n).tap { memory.clear }
        end
      end

      GC.disable
      calls = Marshal.load($stdin.binmode).map do |algorithm, key, nonce, ciphertext|
        ->(aad) { ChaCha20Blake3::Cipher.new(key, algorithm:).decrypt(nonce, ciphertext, aad:) }
      end
      refused = calls.count do |call|
        !call.call("wrong")
      rescue ChaCha20Blake3::DecryptionError
        true
      end
      print refused, " ", plaintext_in_memory?, " "
      calls.last.call("")
      print plaintext_in_memory?
    RUBY
    assert_equal "#{messages.size} false true", output
  end

  def test_a_large_call_needs_memory_only_for_its_result
    skip "peak memory is read from Linux's /proc" unless RUBY_PLATFORM.include?("linux")

    growth = run_script(<<~'RUBY').split.map(&:to_f)
      peak = -> { File.read("/proc/self/status")[/VmHWM:\s*(\d+)/, 1].to_i * 1024 }
      cipher = ChaCha20Blake3::Cipher.new("k" * 32)
      strings = ["x" * (64 << 20)]
      %i[seal open].each do |call|
        before = peak.call
        strings << cipher.public_send(call, strings.last)
        puts (peak.call - before).fdiv(64 << 20)
      end
    RUBY
    assert_equal [1, 1], growth.map(&:round)
  end
end
