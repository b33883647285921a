# frozen_string_literal: true

module ChaCha20Blake3
  # A secret key: X25519, post-quantum or SSH Ed25519. Anyone who knows its {#recipient} can encrypt
  # files that only it opens, in either format. Threads and Ractors can share an Identity.
  #
  # @!attribute [r] recipient
  #   @return [String] the public key as text, such as `ccb3-recipient1…` or `age1…`
  # @!method post_quantum?
  #   @return [Boolean] whether it resists a quantum computer
  class Identity
    include KeyHolder

    private_class_method :new

    # @param pq [Boolean] whether it is to resist a quantum computer
    # @param format [String] "ccb3" or "age", for {#spelled_for}
    # @return [Identity] a new one, from the operating system's random generator
    def self.generate(pq: false, format: "ccb3") = native_generate(pq).spelled_for(format) # rubocop:disable Naming/MethodParameterName -- as in age-keygen

    # @param text [String] the result of {#encode}, or the contents of a file that {load} takes
    # @param passphrase [String, nil] for text that is locked with one
    # @return [Identity]
    # @raise [ArgumentError] if the text is mistyped, cut short or not one identity
    def self.parse(text, passphrase: nil) = native_parse(text, Keywords.utf8(passphrase), false).first

    # Like {parse}, for text that may hold several.
    #
    # @return [Array<Identity>]
    def self.parse_all(text, passphrase: nil) = native_parse(text, Keywords.utf8(passphrase), true)

    # @param path [String, #to_path] a file that {#save} or `age-keygen` wrote, or an OpenSSH private key
    # @param passphrase [String, nil] for a file that is locked with one
    # @return [Identity]
    # @raise [ArgumentError] if the file does not hold one identity, or the passphrase is wrong
    def self.load(path, passphrase: nil) = native_load(path, Keywords.utf8(passphrase), false).first

    # Like {load}, for a file that may hold several.
    #
    # @return [Array<Identity>]
    def self.load_all(path, passphrase: nil) = native_load(path, Keywords.utf8(passphrase), true)

    # @param format [String] "ccb3" or "age"; age itself reads only its own spelling
    # @return [Identity] the same key, whose text and recipient are as `format` spells them
    def spelled_for(format) = native_spelled_for(self.class, format)

    # Writes the secret key to a new file that only its owner can read.
    #
    # @param path [String, #to_path]
    # @return [nil]
    # @raise [Errno::EEXIST] rather than replace a file
    def save(path) = native_save(path)

    # @return [String] the secret key as frozen text, without a passphrase
    def encode = native_encode

    # @return [String] a description without the secret key
    def inspect = "#<#{self.class} #{post_quantum? ? "#{recipient[0, 60]}..." : recipient}>"
  end
end
