# frozen_string_literal: true

require_relative "harness"

# Each library's quickest way to do each operation. `seal` draws a nonce and returns one String with
# the nonce, ciphertext and tag, and `open` takes that String.
module Rivals
  # A column for the earlier gem whose load path is in OLD_GEM, or none.
  def self.old_gem
    path = ENV.fetch("OLD_GEM") { return {} }
    { "Old gem" => Harness::Subprocess.new(RbConfig.ruby, "-I", path, File.join(__dir__, "old_gem.rb")) }
  end

  # Subclasses give a Proc from `encrypt(plaintext, aad)`, `decrypt`, `seal`, `open` and `round_trip`, which
  # is `seal` and then `open`. `round_trip_into` reuses its Strings. One that decrypts returns the plaintext.
  class Rival
    def timer(operation, size, aad_size)
      plaintext = Random.bytes(size)
      work = public_send(operation, plaintext, Random.bytes(aad_size))
      decrypts = !%w[encrypt seal].include?(operation)
      raise "#{self.class}##{operation} gave the wrong bytes" if decrypts && work.call != plaintext

      Harness.timer(&work)
    end
  end

  # A library with `encrypt(nonce, ...)` but no `seal`: its user draws the nonce and joins it on.
  class WithoutSeal < Rival
    def seal(plaintext, aad) = proc { seal_with(plaintext, aad) }

    def open(plaintext, aad)
      sealed = seal_with(plaintext, aad)
      proc { open_with(sealed, aad) }
    end

    def round_trip(plaintext, aad) = proc { open_with(seal_with(plaintext, aad), aad) }

    private

    def seal_with(plaintext, aad)
      nonce = Random.urandom(@nonce.bytesize)
      nonce + encrypt_with(nonce, plaintext, aad)
    end

    def open_with(sealed, aad)
      size = @nonce.bytesize
      decrypt_with(sealed.byteslice(0, size), sealed.byteslice(size, sealed.bytesize), aad)
    end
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

    # Keywords are slow in the earlier gem, so none is passed without need.
    def encrypt_with(nonce, text, aad)
      aad.empty? ? @cipher.encrypt(nonce, text) : @cipher.encrypt(nonce, text, aad:)
    end

    def decrypt_with(nonce, text, aad)
      aad.empty? ? @cipher.decrypt(nonce, text) : @cipher.decrypt(nonce, text, aad:)
    end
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

    def round_trip(plaintext, aad) = proc { @cipher.open(@cipher.seal(plaintext, aad:), aad:) }

    def round_trip_into(plaintext, aad)
      sealed, opened = Array.new(2) { String.new }
      proc { @cipher.open(@cipher.seal(plaintext, aad:, into: sealed), aad:, into: opened) }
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

  # One reused context for each direction. In `encrypt` and `decrypt`, the nonce, ciphertext and tag stay
  # apart, which spares it a copy.
  class OpenSsl < WithoutSeal
    def initialize(name)
      super()
      key = OpenSSL::Cipher.new(name).then { Random.bytes(_1.key_len) }
      @nonce = Random.bytes(12)
      @scratch = String.new
      @encryptor = OpenSSL::Cipher.new(name).encrypt.tap { _1.key = key }
      @decryptor = OpenSSL::Cipher.new(name).decrypt.tap { _1.key = key }
    end

    def encrypt(plaintext, aad) = proc { encrypt_with(@nonce, plaintext, aad) }

    def decrypt(plaintext, aad)
      ciphertext, tag = encrypt_with(@nonce, plaintext, aad)
      proc { decrypt_with(@nonce, tag, ciphertext, aad) }
    end

    # OpenSSL cannot read part of a String, so the ciphertext is copied out. Clearing the copy spares it
    # the garbage collector.
    def round_trip_into(plaintext, aad)
      sealed, opened = Array.new(2) { String.new }
      proc do
        @encryptor.iv = nonce = Random.urandom(12)
        finish(@encryptor, plaintext, aad, sealed).prepend(nonce) << @encryptor.auth_tag
        ciphertext = sealed.byteslice(12, sealed.bytesize - 28)
        decrypt_with(sealed.byteslice(0, 12), sealed.byteslice(-16, 16), ciphertext, aad, opened)
        ciphertext.clear
        opened
      end
    end

    private

    def encrypt_with(nonce, plaintext, aad)
      @encryptor.iv = nonce
      [finish(@encryptor, plaintext, aad), @encryptor.auth_tag]
    end

    def decrypt_with(nonce, tag, ciphertext, aad, output = nil)
      @decryptor.iv = nonce
      @decryptor.auth_tag = tag
      finish(@decryptor, ciphertext, aad, output)
    end

    # Joining the parts once, from a reused String, is quicker than appending or prepending them. The
    # ciphertext goes last, because Ruby slices the end of a String without a copy.
    def seal_with(plaintext, aad)
      @encryptor.iv = nonce = Random.urandom(12)
      finish(@encryptor, plaintext, aad, @scratch)
      "#{nonce}#{@encryptor.auth_tag}#{@scratch}"
    end

    def open_with(sealed, aad)
      ciphertext = sealed.byteslice(28, sealed.bytesize)
      decrypt_with(sealed.byteslice(0, 12), sealed.byteslice(12, 16), ciphertext, aad)
    end

    def finish(context, input, aad, output = nil)
      context.auth_data = aad unless aad.empty?
      output = context.update(input, output)
      context.final
      output
    end
  end
end
