# frozen_string_literal: true

module ChaCha20Blake3
  # A message is not genuine: it was changed or cut short, or the key, nonce or AAD is not the one
  # that it was encrypted with. The error never says which, except for a file.
  class DecryptionError < StandardError
    # @return [Integer, nil] from a batch, the index of the first bad message
    attr_reader :index

    def initialize(message = nil, index = nil)
      super(message)
      @index = index
    end
  end

  # A token is genuine, but its time is over.
  class ExpiredError < DecryptionError; end
end
