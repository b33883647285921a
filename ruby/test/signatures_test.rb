# frozen_string_literal: true

require_relative "test_helper"

class SignaturesTest < TestCase
  def test_the_signatures_list_exactly_the_public_methods
    signatures = %w[chacha20blake3 files x25519].map { File.read(File.join(ROOT, "ruby/sig/#{_1}.rbs")) }.join
    signatures.gsub!(/^  interface.*?^  end$/m, "")
    declared = signatures.scan(/^ *(?:def|alias) (?:self\??\.)?([\w=?<]+)[: ]/).flatten - ["initialize"]
    modules = [ChaCha20Blake3, Cipher, Keyring, Stream, Hazmat, Hazmat::X25519]
    names = %i[Identity Writer Reader Lines Upload Encryptor Decryptor]
    modules += names.map { ChaCha20Blake3.const_get(_1) }
    modules += (Cipher.included_modules | Keyring.included_modules) - Object.included_modules
    defined = modules.flat_map { _1.singleton_methods(false) + _1.public_instance_methods(false) }
    assert_equal defined.map(&:to_s).sort, declared.sort
  end
end
