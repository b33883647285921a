# frozen_string_literal: true

require "securerandom"
require_relative "harness"

# Each library's quickest way to do each operation. All of them return a new String from every call.
module Rivals
  # A column for the earlier gem whose load path is in OLD_GEM, or none.
  def self.old_gem
    path = ENV.fetch("OLD_GEM") { return {} }
    { "Old gem" => Harness::Subprocess.new(RbConfig.ruby, "-I", path, File.join(__dir__, "old_gem.rb")) }
  end

  # Subclasses give a Proc from `encrypt(plaintext, aad)`, `decrypt`, `seal` and `open`. The two that
  # decrypt make their own ciphertext first, and their Proc returns the plaintext.
  class Rival
    def timer(operation, size, aad_size)
      plaintext = Random.bytes(size)
      work = public_send(operation, plaintext, Random.bytes(aad_size))
      decrypts = %w[decrypt open].include?(operation)
      raise "#{self.class}##{operation} gave the wrong bytes" if decrypts && work.call != plaintext

      Harness.timer(&work)
    end
  end

  # A library with `encrypt(nonce, ...)` but no `seal`: its user draws the nonce and joins it on.
  class WithoutSeal < Rival
    def seal(plaintext, aad) = proc { new_nonce.then { _1 + encrypt_with(_1, plaintext, aad) } }

    def open(plaintext, aad)
      sealed = seal(plaintext, aad).call
      size = @nonce.bytesize
      proc { decrypt_with(sealed.byteslice(0, size), sealed.byteslice(size, sealed.bytesize), aad) }
    end

    private

    def new_nonce = SecureRandom.bytes(@nonce.bytesize)
  end

  # The calls that every version of the chacha20blake3 gem has.
  class OldGem < WithoutSeal
    def initialize(**options)
      super()
      key, @nonce = ChaCha20Blake3.generate_key_and_nonce(**options)
      @cipher = ChaCha20Blake3::Cipher.new(key, **options)
    end

    def encrypt(plaintext, aad)
      return proc { @cipher.encrypt(@nonce, plaintext) } if aad.empty?

      proc { @cipher.encrypt(@nonce, plaintext, aad:) }
    end

    def decrypt(plaintext, aad)
      ciphertext = encrypt_with(@nonce, plaintext, aad)
      return proc { @cipher.decrypt(@nonce, ciphertext) } if aad.empty?

      proc { @cipher.decrypt(@nonce, ciphertext, aad:) }
    end

    private

    def encrypt_with(nonce, plaintext, aad) = @cipher.encrypt(nonce, plaintext, aad:)
    def decrypt_with(nonce, ciphertext, aad) = @cipher.decrypt(nonce, ciphertext, aad:)
  end

  # This gem, on a given number of threads.
  class Ours < OldGem
    def initialize(threads, **options)
      super(**options)
      @threads = threads
    end

    def timer(...)
      timer = super
      lambda do |count|
        ChaCha20Blake3.threads = @threads
        timer.call(count)
      end
    end

    def seal(plaintext, aad) = proc { @cipher.seal(plaintext, aad:) }

    def open(plaintext, aad)
      sealed = @cipher.seal(plaintext, aad:)
      proc { @cipher.open(sealed, aad:) }
    end
  end

  # libsodium's XChaCha20-Poly1305.
  class Sodium < WithoutSeal
    # Whether this Ruby has RbNaCl. If not, the report says so.
    def self.load
      require "rbnacl"
      true
    rescue LoadError
      Harness.note "RbNaCl is left out of Ruby #{RUBY_VERSION}, which cannot load it."
      false
    end

    def initialize
      super
      @cipher = RbNaCl::AEAD::XChaCha20Poly1305IETF.new(Random.bytes(32))
      @nonce = Random.bytes(24)
    end

    def encrypt(plaintext, aad) = proc { @cipher.encrypt(@nonce, plaintext, aad) }

    def decrypt(plaintext, aad)
      ciphertext = encrypt_with(@nonce, plaintext, aad)
      proc { @cipher.decrypt(@nonce, ciphertext, aad) }
    end

    private

    def encrypt_with(...) = @cipher.encrypt(...)
    def decrypt_with(...) = @cipher.decrypt(...)
  end

  # One reused context for each direction. Nonce, ciphertext and tag stay apart, which spares it a copy.
  class OpenSsl < Rival
    def initialize(name)
      super()
      key = OpenSSL::Cipher.new(name).then { Random.bytes(_1.key_len) }
      @nonce = Random.bytes(12)
      @encryptor = OpenSSL::Cipher.new(name).encrypt.tap { _1.key = key }
      @decryptor = OpenSSL::Cipher.new(name).decrypt.tap { _1.key = key }
    end

    def encrypt(plaintext, aad) = proc { encrypt_with(@nonce, plaintext, aad) }

    def seal(plaintext, aad) = proc { encrypt_with(SecureRandom.bytes(12), plaintext, aad) }

    def decrypt(plaintext, aad)
      ciphertext, tag = encrypt_with(@nonce, plaintext, aad)
      proc do
        @decryptor.iv = @nonce
        @decryptor.auth_tag = tag
        finish(@decryptor, ciphertext, aad)
      end
    end
    alias open decrypt

    private

    def encrypt_with(nonce, plaintext, aad)
      @encryptor.iv = nonce
      [finish(@encryptor, plaintext, aad), @encryptor.auth_tag]
    end

    def finish(context, input, aad)
      context.auth_data = aad unless aad.empty?
      output = context.update(input)
      context.final
      output
    end
  end
end
