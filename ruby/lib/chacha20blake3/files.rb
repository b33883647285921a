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
  # @option secrets [String, Array<String>] :key 16 or 32 bytes
  # @option secrets [String] :passphrase text, in any encoding
  # @option secrets [String, Array<String>] :recipients each an {Identity#recipient}
  # @option secrets [String] :aad ("") associated data: authenticated, but not stored
  # @option secrets [String] :algorithm (DEFAULT_ALGORITHM) one of `ALGORITHMS`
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
  # @option secrets [String, Array<String>] :key one key, or several to try
  # @option secrets [String] :passphrase
  # @option secrets [Identity, Array<Identity>] :identity one identity, or several to try
  # @option secrets [String] :aad ("") as it was given to encrypt
  # @yieldparam (see encrypt_file)
  # @return [nil]
  # @raise [DecryptionError] if the secret or AAD is wrong, or the file is damaged or cut short
  def decrypt_file(source, destination, **secrets, &progress)
    Job.new(source, destination, progress).decrypt(Keywords.unlock(**secrets))
  end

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
end
