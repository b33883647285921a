# frozen_string_literal: true

require_relative "chacha20blake3/version"
require_relative "chacha20blake3/errors"
# The extension fits one minor version of Ruby, and RubyGems may keep it outside this directory.
require "chacha20blake3/#{RUBY_VERSION[/\A\d+\.\d+/]}/chacha20blake3"
require_relative "chacha20blake3/key_holder"
require_relative "chacha20blake3/sealing"
require_relative "chacha20blake3/cipher"
require_relative "chacha20blake3/tokens"
require_relative "chacha20blake3/keyring"
require_relative "chacha20blake3/stream"
require_relative "chacha20blake3/hazmat"
require_relative "chacha20blake3/identity"
require_relative "chacha20blake3/keywords"
require_relative "chacha20blake3/endpoint"
require_relative "chacha20blake3/inlet"
require_relative "chacha20blake3/outlet"
require_relative "chacha20blake3/turns"
require_relative "chacha20blake3/unwinding"
require_relative "chacha20blake3/encrypting"
require_relative "chacha20blake3/pread"
require_relative "chacha20blake3/decrypting"
require_relative "chacha20blake3/job"
require_relative "chacha20blake3/files"
require_relative "chacha20blake3/writer"
require_relative "chacha20blake3/lines"
require_relative "chacha20blake3/reader"
require_relative "chacha20blake3/header"
require_relative "chacha20blake3/upload"
require_relative "chacha20blake3/encryptor"
require_relative "chacha20blake3/decryptor"

# Authenticated encryption with ChaCha20-BLAKE3. Start with {Cipher#seal} and {Cipher#open}.
#
# `ALGORITHMS` lists the names that `algorithm:` takes. `KEY_SIZE` (32), `NONCE_SIZE` (24) and
# `TAG_SIZE` (32) are those of `DEFAULT_ALGORITHM`, and are in bytes, as all lengths are.
module ChaCha20Blake3
  # The extension's fixed-arity functions.
  module Native; end
  private_constant :Native

  # ZMTP frames and the boxes of a handshake, for the `omq-blake3zmq` gem of the same version.
  #
  # @api private
  module Zmtp; end

  class << self
    # @param algorithm [String] one of `ALGORITHMS`
    # @return [Array(String, String)] the results of {generate_key} and {generate_nonce}
    def generate_key_and_nonce(algorithm: DEFAULT_ALGORITHM)
      [generate_key(algorithm:), generate_nonce(algorithm:)]
    end

    # @return [String] the instruction set in use: "avx512", "avx2", "neon" or "portable"
    # @raise [ArgumentError] if `CHACHA20BLAKE3_BACKEND` names one that this CPU cannot run
    def backend = Native.backend

    # @return [Integer] the most threads that work on one large message; by default
    #   `CHACHA20BLAKE3_THREADS`, or else the number of cores that this process may use
    def threads = Native.threads

    # Sets {threads} for the whole process. The output does not depend on it.
    #
    # @param count [Integer] 1 keeps all work on the calling thread
    def threads=(count)
      Native.threads = count
    end
  end

  module_function

  # @param algorithm [String] one of `ALGORITHMS`
  # @return [String] a frozen, BINARY key from the operating system's random generator
  def generate_key(algorithm: DEFAULT_ALGORITHM) = Native.generate_key(algorithm)

  # A random 12-byte nonce is safe for at most 2**32 messages under one key.
  #
  # @param algorithm [String] one of `ALGORITHMS`
  # @return [String] a frozen, BINARY nonce from the operating system's random generator
  def generate_nonce(algorithm: DEFAULT_ALGORITHM) = Native.generate_nonce(algorithm)

  # Derives a key from another with BLAKE3. It is fast, so it is not for passwords.
  #
  # @param context [String] a fixed UTF-8 text that names the application and the key's purpose
  # @param material [String] secret, unguessable bytes; an empty String is refused
  # @param length [Integer] 1 to 65,535
  # @return [String] frozen and BINARY
  def derive_key(context, material, length: KEY_SIZE) = Native.derive_key(context, material, length)

  # Turns a key into one line of text with a checksum, fit for an environment variable.
  #
  # @param key [String] 16 or 32 bytes
  # @return [String] frozen; it starts with `ccb3-key1`, and is as secret as the key
  def encode_key(key) = Native.encode_key(key)

  # Undoes {encode_key}. Case, surrounding space, blank lines and `#` comments are ignored.
  #
  # @param text [String]
  # @return [String] a frozen, BINARY key
  # @raise [ArgumentError] if the text is mistyped, cut short or not a key
  def decode_key(text) = Native.decode_key(text)

  # Whether a String has the form of a {Tokens token}. This needs no key, and so proves nothing about it.
  #
  # @param text [String]
  # @return [Boolean]
  def token?(text) = Native.token?(text)
end
