# frozen_string_literal: true

require_relative "test_helper"
require "timeout"

TestCase::SEALING.each do |algorithm|
  TestCase.for_algorithm(algorithm, "Batch") do
    def test_a_mixed_batch_agrees_with_the_single_calls
      texts = (TestCase::SIZES + ([64, 1000] * 40)).shuffle(random: Random.new(1)).map { bytes(_1) }
      aads = texts.each_index.map { bytes(_1) }
      [cipher, ring].each do |sealer|
        sealed = sealer.seal_many(texts, aads:)
        opened = sealer.open_many(sealed, aads:)

        assert_equal [texts.size] * 2, [sealed.size, opened.size]
        texts.each_with_index do |text, i|
          assert_bytes text, sealer.open(sealed[i], aad: aads[i])
          assert_bytes text, opened[i]
        end
      end
    end

    def test_a_failure_has_the_index_of_the_first_bad_message
      [cipher, ring].each do |sealer|
        sealed = sealer.seal_many(([bytes(50_000)] * 100) + [bytes(TestCase::LARGE)], aad: "a")
        [100, 99, 45, 3].each do |index|
          sealed[index] = index == 45 ? "" : flip(sealed[index], 30)
          error = assert_raises(TestCase::DecryptionError) { sealer.open_many(sealed, aad: "a") }

          assert_equal [index, "message #{index}: decryption failed"], [error.index, error.message]
        end
      end
    end
  end
end

class BatchTest < TestCase
  def test_results_are_new_mutable_strings_in_the_encoding_asked_for
    sealed = cipher.seal_many(["é", "", "é"].freeze)
    texts = cipher.open_many(sealed, encoding: "UTF-8")

    assert_equal [3, ["é", "", "é"]], [sealed.uniq.size, texts]
    assert_equal([true, false, true], texts.map { !_1.ascii_only? && _1.valid_encoding? })
    assert_equal [Encoding::BINARY], (sealed + cipher.open_many(sealed)).map(&:encoding).uniq
    refute((sealed + texts).any?(&:frozen?))
    assert_empty cipher.open_many(cipher.seal_many([], aads: []))
    assert_nil assert_raises(DecryptionError) { cipher.open("") }.index
  end

  def test_bad_arguments_are_refused
    assert_match(/each of the 2 messages, got 1/, argument_error { cipher.seal_many(%w[a b], aads: [""]) })
    assert_match(/not both/, argument_error { cipher.seal_many(["a"], aad: "x", aads: ["y"]) })
    assert_match(/cannot seal/, argument_error { Cipher.new(KEY, algorithm: "aes-256-gcm").seal_many([]) })
    assert_raises(TypeError) { cipher.seal_many("a") }
    assert_raises(TypeError) { cipher.seal_many(["a", nil]) }
    assert_raises(TypeError) { cipher.open_many(["a"], aads: [1]) }
  end

  def test_an_entry_that_changes_the_arrays_as_it_converts_changes_nothing
    texts = [entry = Object.new, "b"]
    aads = %w[1 2]
    entry.define_singleton_method(:to_str) { [texts, aads].each(&:clear) && "a" }

    assert_equal %w[a b], cipher.open_many(cipher.seal_many(texts, aads:), aads: %w[1 2])
  end

  def test_a_long_batch_can_be_interrupted
    Timeout.timeout(60) do
      worker = Thread.new { cipher.seal_many([bytes(1 << 20)] * 4000) }
      Thread.pass
      worker.kill

      assert_nil worker.value
    end
  end

  def test_under_gc_stress_and_compaction
    assert_equal "true", run_script(<<~RUBY)
      cipher = ChaCha20Blake3::Cipher.new("k" * 32)
      texts = Array.new(40) { Array.new(50) { "junk" * 9 } && "t" * (_1 * 30) }
      GC.auto_compact = true
      GC.stress = true
      print cipher.open_many(cipher.seal_many(texts, aads: texts), aads: texts) == texts
    RUBY
  end
end
