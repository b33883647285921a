# frozen_string_literal: true

require_relative "file_helper"

# age's format, armor, chunk sizes, keyrings and every kind of key, through each call.
class FormatsTest < FileTestCase
  # What age and ssh-keygen wrote.
  SAMPLES = Pathname(ROOT).join("crates/core/tests/samples/age")
  LOCKED = { passphrase: "correct horse" }.freeze
  ME = Identity.generate
  TEXT = Random.new(1).bytes(150_000).freeze
  WAYS = %i[by_path by_ios by_writer by_upload by_encryptor].freeze

  def test_every_call_writes_either_format
    WAYS.product(%w[ccb3 age], [false, true]) do |way, format, armor|
      file = send(way, recipients: ME.recipient, format:, armor:)
      assert_equal armor, file.start_with?("-----BEGIN #{format.upcase} ")
      assert_equal format == "age" && !armor, file.start_with?("age-encryption.org/v1\n")
      assert_equal [format, armor, false], header(file).to_a.first(3)
      assert_bytes TEXT, decrypt(file, identity: ME)
    end
  end

  def test_every_call_takes_a_chunk_size_and_a_keyring
    old = Keyring.new({ 1 => key.reverse, 2 => key }, current: 2, algorithm: "aegis-256")
    WAYS.each do |way|
      file = send(way, key: old, chunk_size: 4096)
      assert_equal [4096, "aegis-256"], [header(file).chunk_size, header(file).algorithm]
      assert_bytes TEXT, decrypt(file, key: Keyring.new({ 2 => key, 3 => bytes(32) }, current: 3))
      assert_raises(DecryptionError) { decrypt(file, key: key.reverse) }
    end
  end

  def test_what_age_lacks_is_an_error
    { { algorithm: "chacha20-blake3" } => /no algorithm other/, { aad: "x" } => /no aad/,
      { key: } => /no symmetric keys/, { chunk_size: 4096 } => /no chunk size/, { chunk_size: -1 } => /range/,
      { format: "pgp" } => /format/, { armour: true } => /unknown keyword/ }.each do |options, cause|
      options = { recipients: ME.recipient, format: "age", **options }
      WAYS.each { |way| assert_match(cause, argument_error { send(way, **options) }) }
    end
    file = by_path(recipients: ME.recipient, format: "age")
    error = assert_raises(DecryptionError) { decrypt(file, identity: ME, aad: "x") }
    assert_match(/aad was given/, error.message)
  end

  def test_rekeying_converts_either_way_and_keeps_what_is_not_given
    by_path(key:, aad: "x", chunk_size: 4096, armor: true)
    ChaCha20Blake3.rekey_file(dst, dst, key:, aad: "x", new_recipients: ME.recipient)
    assert_equal [true, 4096], ChaCha20Blake3.inspect_file(dst).to_h.values_at(:armor, :chunk_size)
    to_age = { identity: ME, aad: "x", new_recipients: ME.recipient, format: "age" }
    assert_match(/no aad/, argument_error { ChaCha20Blake3.rekey_file(dst, dst, **to_age) })
    ChaCha20Blake3.rekey_file(dst, dst, **to_age, new_aad: "", armor: false)
    assert_equal "age-", File.read(dst, 4)
    ChaCha20Blake3.rekey_file(dst, dst, identity: ME, new_key: key, format: "ccb3")
    assert_bytes TEXT, read_file(dst)
    assert_raises(TypeError) { ChaCha20Blake3.rekey_file(StringIO.new, dst, key:, new_key: key) }
    assert_match(/unknown keyword/, argument_error do
      ChaCha20Blake3.rekey_file(dst, dst, key:, new_key: key, recipients: ME.recipient)
    end)
  end

  def test_an_armored_reader_cannot_seek_and_can_still_be_read
    file = by_path(key:, armor: true)
    [dst, StringIO.new("\r\n#{file.gsub("\n", "\r\n")}")].each do |source|
      Reader.open(source, key:) do |reader|
        [[:seek, 1], [:seek, 0, :END], [:size], [:pread, 1, 1]].each do |call|
          assert_match(/armored/, assert_raises(Errno::ESPIPE) { reader.public_send(*call) }.message)
        end
        assert_bytes TEXT, decrypted(ChaCha20Blake3.encrypting(reader, key:, &:read))
        assert_equal TEXT.size, reader.size
      end
    end
  end

  def test_inspecting_reads_a_long_header_and_leaves_the_position
    file = by_path(recipients: [Identity.generate(pq: true).recipient] * 200, format: "age", armor: true)
    io = StringIO.new("x#{file}").tap(&:getc)
    found = ChaCha20Blake3.inspect_file(io)
    assert_equal [true, "a post-quantum identity", 1], [found.post_quantum, found.opens_with, io.pos]
    ["", TEXT, file[0, 9000]].each { |bad| assert_raises(DecryptionError) { header(bad) } }
  end

  # A Fiber has the smallest stack.
  def test_every_kind_of_key_opens_either_format_in_a_fiber
    Fiber.new do
      quantum = Identity.generate(pq: true)
      ssh = Identity.load(SAMPLES / "ssh-locked", **LOCKED)
      pairs = [quantum, quantum.spelled_for("age"), ME.spelled_for("age")].map { [_1, _1.recipient] }
      [*pairs, [ssh, SAMPLES.join("ssh.pub").read]].product(%w[ccb3 age]) do |(identity, recipients), format|
        file = by_encryptor(recipients:, format:)
        assert_equal identity.post_quantum?, header(file).post_quantum
        assert_bytes TEXT, decrypt(file, identity: Identity.parse(identity.encode))
      end
      assert_match(/protects nothing/, argument_error { by_path(recipients: [quantum, ME].map(&:recipient)) })
      assert_kind_of Identity, Identity.load(SAMPLES / "x25519.txt.age", **LOCKED)
    end.resume
  end

  def test_a_key_in_the_spelling_of_age
    identity = Identity.generate(pq: true, format: "age")
    assert_match(/\AAGE-SECRET-KEY-PQ-1/, identity.encode)
    assert_match(/\A#<ChaCha20Blake3::Identity age1pq1\w{53}\.\.\.>\z/, identity.inspect)
    assert_match(/\Accb3-recipient-pq1/, identity.spelled_for("ccb3").recipient)
  end

  def test_a_file_of_several_identities
    others = [Identity.generate(format: "age"), Identity.generate(pq: true)]
    File.write(src, others.map { "# a key\r\n#{_1.encode}\r\n" }.join)
    [Identity.load_all(src), Identity.parse_all(File.read(src))].each do |found|
      assert_equal others.map(&:recipient), found.map(&:recipient)
    end
    assert_match(/found 2/, argument_error { Identity.load(src) })
  end

  def test_an_identity_with_a_passphrase
    { "ssh-locked" => "ssh", "x25519.txt.age" => "x25519.txt" }.each do |locked, plain|
      text = SAMPLES.join(locked).read
      assert_equal Identity.load(SAMPLES / plain).recipient, Identity.parse(text, **LOCKED).recipient
      assert_match(/none was given/, argument_error { Identity.load(SAMPLES / locked) })
      assert_equal("wrong passphrase", argument_error { Identity.parse_all(text, passphrase: "other") })
    end
  end

  def test_authorized_keys_is_a_file_of_recipients
    line = SAMPLES.join("ssh.pub").read
    File.write(src, %(# team\ncommand="a b",no-pty #{line}\n#{ME.recipient}\n))
    assert_equal [Identity.load(SAMPLES / "ssh"), ME].map(&:recipient), ChaCha20Blake3.load_recipients(src)
    File.write(src, "#{line}ssh-rsa AAAA old\n")
    assert_match(/line 2 has a key of type ssh-rsa/, argument_error { ChaCha20Blake3.load_recipients(src) })
  end

  def test_scrypt_and_bcrypt_release_the_gvl
    text = SAMPLES.join("ssh-locked").read
    assert_kind_of Identity, mid_call(-> { Identity.parse(text, **LOCKED) })
    file = mid_call(-> { ChaCha20Blake3::Encryptor.new(format: "age", **LOCKED) }).finish
    assert_equal "", mid_call(-> { ChaCha20Blake3::Decryptor.new(**LOCKED).tap { _1.update(file) } }).finish
  end

  private

  def by_path(**options)
    File.binwrite(src, TEXT)
    ChaCha20Blake3.encrypt_file(src, dst, **options)
    File.binread(dst)
  end

  def by_ios(**options)
    StringIO.new.tap { ChaCha20Blake3.encrypt_file(StringIO.new(TEXT), _1, **options) }.read
  end

  def by_writer(**options) = Writer.open(dst, **options) { _1 << TEXT } && File.binread(dst)

  def by_upload(**options) = ChaCha20Blake3.encrypting(StringIO.new(TEXT), **options, &:read)

  def by_encryptor(**options) = ChaCha20Blake3::Encryptor.new(**options).then { _1.update(TEXT) + _1.finish }

  def decrypt(file, **secrets) = Reader.open(StringIO.new(file), **secrets, &:read)

  def header(file) = ChaCha20Blake3.inspect_file(StringIO.new(file))
end
