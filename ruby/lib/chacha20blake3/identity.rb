# frozen_string_literal: true

module ChaCha20Blake3
  # An X25519 secret key. Anyone who knows its {#recipient} can encrypt files that only it opens.
  # Threads and Ractors can share an Identity.
  #
  # @!attribute [r] recipient
  #   @return [String] the public key as text, which starts with `ccb3-recipient1`
  class Identity
    include KeyHolder

    private_class_method :new

    # @return [Identity] a new one, from the operating system's random generator
    def self.generate = native_generate

    # @param text [String] the result of {#encode}, or the contents of a file that {#save} wrote
    # @return [Identity]
    # @raise [ArgumentError] if the text is mistyped, cut short or not an identity
    def self.parse(text) = native_parse(text)

    # @param path [String, #to_path] a file that {#save} wrote
    # @return [Identity]
    # @raise [ArgumentError] if the file does not hold one identity
    def self.load(path) = native_load(path)

    # Writes the secret key to a new file that only its owner can read.
    #
    # @param path [String, #to_path]
    # @return [nil]
    # @raise [Errno::EEXIST] rather than replace a file
    def save(path) = native_save(path)

    # @return [String] the secret key as one frozen line of text, which starts with `ccb3-identity1`
    def encode = native_encode

    # @return [String] a description without the secret key
    def inspect = "#<#{self.class} #{recipient}>"
  end
end
