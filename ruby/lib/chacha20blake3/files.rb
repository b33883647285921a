# frozen_string_literal: true

module ChaCha20Blake3 # rubocop:disable Style/Documentation -- it is documented in chacha20blake3.rb
  module_function

  # Encrypts a file of any size, on all cores and without the GVL. Each secret that is given opens
  # the result. A path changes only at the very end, so an error, an interrupt or a jump out of the
  # block leaves it as it was.
  #
  # @param source [String, #to_path, #readpartial, #read] a path, or an IO, which is read from its start
  # @param destination [String, #to_path, #write] a path, which is replaced and may be the same as
  #   `source`; or an IO, which is written as the job goes and, if it can be read, rewound afterwards
  # @option secrets [String, Keyring, Array] :key 16 or 32 bytes, or a ring, whose current key is used
  # @option secrets [String] :passphrase text, in any encoding
  # @option secrets [String, Array<String>] :recipients each an {Identity#recipient}, or age's or SSH's
  # @option secrets [String] :aad ("") associated data: authenticated, but not stored
  # @option secrets [String] :algorithm one of `ALGORITHMS`; by default a ring's own, or else
  #   `DEFAULT_ALGORITHM`
  # @option secrets [String] :format ("ccb3") or "age", which takes only recipients, or a passphrase
  # @option secrets [Boolean] :armor (false) whether to write the file as text
  # @option secrets [Integer] :chunk_size (65536) the unit of reading: a power of two, 4 KiB to 1 MiB
  # @yieldparam done [Integer] the bytes of `source` read so far
  # @yieldparam total [Integer, nil] the size of `source`, unless it is a pipe or a device
  # @return [nil]
  # @raise [ArgumentError] if there is no secret, or one is malformed
  # @raise [SystemCallError] if either file cannot be used
  def encrypt_file(source, destination, **secrets, &progress)
    Job.new(source, destination, progress).encrypt(Keywords.lock(**secrets))
  end

  # Undoes {encrypt_file}, with the same guarantees. Give one kind of secret. Only its owner can read
  # the result.
  #
  # @param (see encrypt_file)
  # @option secrets [String, Keyring, Array] :key one key, or several to try
  # @option secrets [String] :passphrase
  # @option secrets [Identity, Array<Identity>] :identity one identity, or several to try
  # @option secrets [String] :aad ("") as it was given to encrypt
  # @yieldparam (see encrypt_file)
  # @return [nil]
  # @raise [DecryptionError] if the secret or AAD is wrong, or the file is damaged or cut short
  def decrypt_file(source, destination, **secrets, &progress)
    Job.new(source, destination, progress).decrypt(Keywords.unlock(**secrets))
  end

  # Encrypts a file again under new secrets, with the guarantees of {encrypt_file}. The plaintext
  # stays in memory. The AAD, algorithm, format, armor and chunk size stay unless they are given.
  #
  # @param source [String, #to_path]
  # @param destination [String, #to_path] it may be the same as `source`
  # @param secrets [Hash] those of {decrypt_file}, for the old file; `new_key:`, `new_passphrase:`,
  #   `new_recipients:` and `new_aad:`; and `algorithm:`, `format:`, `armor:` and `chunk_size:`
  # @yieldparam (see encrypt_file)
  # @return [nil]
  def rekey_file(source, destination, **secrets, &progress)
    Job.new(source, destination, progress).rekey(*Keywords.rekey(**secrets))
  end

  # Encrypts `source` as the result is read, for an upload or an HTTP body. With a block, closes the
  # result when the block ends.
  #
  # @param (see Upload#initialize)
  # @yieldparam upload [Upload]
  # @return [Object, Upload] the block's value, or else the Upload
  def encrypting(source, **options)
    upload = Upload.new(source, **options)
    return upload unless block_given?

    begin
      yield upload
    ensure
      upload.close
    end
  end

  # Reads a file's header, which needs no key.
  #
  # @param source [String, #to_path, #readpartial, #read] a path, or an IO, which is read from its
  #   position and put back there if it can seek
  # @return [Header]
  # @raise [DecryptionError] if it is not an encrypted file
  def inspect_file(source) = Header.__send__(:read, source)

  # Writes a key as text to a new file that only its owner can read.
  #
  # @param path [String, #to_path]
  # @param key [String] 16 or 32 bytes
  # @return [nil]
  # @raise [Errno::EEXIST] rather than replace a file
  def save_key(path, key) = Native.save_key(path, key)

  # Reads a file that {save_key} wrote.
  #
  # @param path [String, #to_path]
  # @return [String] a frozen, BINARY key
  # @raise [ArgumentError] if the file does not hold one key
  def load_key(path) = Native.load_key(path)

  # Reads a file with one public key to a line, such as `authorized_keys`.
  #
  # @param path [String, #to_path]
  # @return [Array<String>] for `recipients:`
  # @raise [ArgumentError] if a line has a key that cannot be used
  def load_recipients(path) = Native.load_recipients(path)
end
