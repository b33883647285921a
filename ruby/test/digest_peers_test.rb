# frozen_string_literal: true

require_relative "test_helper"
require "chacha20blake3/digest"
require "json"
require "openssl"

class DigestPeersTest < TestCase
  include ChaCha20Blake3::Digest

  INPUT_SIZES = [0, 1, 63, 64, 65, 127, 128, 129, 511, 512, 513, 1024, 1025, 100_001].freeze

  # hashlib has no parallel modes, but has the tree parameters that the BLAKE2 paper builds them from.
  # It can only shorten a digest that it also sizes, so these are compared at full length.
  HASHLIB = <<~PYTHON
    import hashlib, json, sys
    for line in sys.stdin:
        name, data, length, options = json.loads(line)
        data, options = bytes.fromhex(data), {k: bytes.fromhex(v) for k, v in options.items()}
        new = getattr(hashlib, name[:7])
        if name.endswith("p"):
            block = new().block_size
            lanes = 512 // block
            tree = dict(fanout=lanes, depth=2, inner_size=length)
            stripes = [[data[at:at + block] for at in range(i * block, len(data), 512)] for i in range(lanes)]
            data = b"".join(new(b"".join(stripe), node_offset=i, last_node=i == lanes - 1, **tree).digest()
                            for i, stripe in enumerate(stripes))
            options = dict(node_depth=1, last_node=True, **tree)
        print(new(data, digest_size=length, **options).hexdigest())
  PYTHON

  # RFC 7693's appendices, and the first keyed or plain entries of the authors' own test vectors.
  def test_the_published_examples
    key = (0...64).to_a.pack("C*")

    assert_match(/\Aba80a53f981c4d0d6a2797b69f12f6e9.*d4009923\z/, BLAKE2b.hexdigest("abc"))
    assert_match(/\A508c5e8c327c14e2e1a72ba34eeb452f.*86675982\z/, BLAKE2s.hexdigest("abc"))
    assert_match(/\A9d9461073e4eb640a255357b839f394b/, BLAKE2bp.hexdigest("", key:))
    assert_match(/\A715cb13895aeb678f6124160bff21465/, BLAKE2sp.hexdigest("", key: key[0, 32]))
    assert_match(/\Aaf1349b9f5f9a1a6a0404dea36dcc949/, BLAKE3.hexdigest(""))
    assert_match(/\A92b2b75604ed3c761f9d6f62392c8a92/,
                 BLAKE3.hexdigest("", key: "whats the Elvish word for friend"))
  end

  def test_blake2_equals_pythons_hashlib
    random = Random.new(1)
    cases = INPUT_SIZES.product([BLAKE2b, BLAKE2s, BLAKE2bp, BLAKE2sp]).map do |size, function|
      full = function.new.digest_length
      next [function, bytes(size), full, {}] if function.name.end_with?("p")

      limits = { key: full, salt: full / 4, personal: full / 4 }
      options = limits.transform_values { random.bytes(random.rand(0.._1)) }
      [function, bytes(size), random.rand(1..full), options]
    end
    requests = cases.map do |function, input, length, options|
      options = options.transform_keys(personal: :person).transform_values { hex(_1) }
      JSON.generate([function.name[/\w+\z/].downcase, hex(input), length, options])
    end

    assert_equal(peer("python3", "-c", HASHLIB, input: requests.join("\n")).split,
                 cases.map do |function, input, length, options|
                   function.hexdigest(input, length:, **options)
                 end)
  end

  def test_blake2_equals_openssl
    INPUT_SIZES.map { bytes(_1) }.each do |input|
      assert_equal OpenSSL::Digest.digest("BLAKE2b512", input), BLAKE2b.digest(input)
      assert_equal OpenSSL::Digest.digest("BLAKE2s256", input), BLAKE2s.digest(input)
    end
  end

  def test_blake2b_equals_rbnacl
    require "rbnacl"
    options = { key: KEY, salt: "salt", personal: "personal" }
    INPUT_SIZES.map { bytes(_1) }.each do |input|
      assert_equal RbNaCl::Hash.blake2b(input, digest_size: 40, **options),
                   BLAKE2b.digest(input, length: 40, **options)
    end
  rescue LoadError
    skip "Ruby #{RUBY_VERSION} cannot load RbNaCl"
  end

  def test_blake3_equals_b3sum
    [*INPUT_SIZES, 65_536, 65_537, 3 << 20, (1 << 20) + 1].map { bytes(_1) }.each do |input|
      assert_equal peer("b3sum", "--raw", "--length", "99", input:), BLAKE3.digest(input, length: 99)
      assert_equal peer("b3sum", "--raw", "--derive-key", "c", input:), BLAKE3.digest(input, context: "c")
    end
  end

  private

  def peer(*command, input:)
    output, status = Open3.capture2(*command, stdin_data: input, binmode: true)
    assert_predicate status, :success?
    output
  end
end
