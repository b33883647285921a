# frozen_string_literal: true

require "set"
require_relative "version"
require_relative "errors"
require_relative "secret_holder"
require_relative "crypto"
require_relative "wire"
require_relative "metadata"
require_relative "suite"
require_relative "session"
require_relative "handshake"
require_relative "client"
require_relative "server"

module OMQ
  # The BLAKE3ZMQ protocol. This file loads all of it, and needs nothing from OMQ.
  module Blake3ZMQ
    private_constant :Wire, :Metadata, :Suite, :NativeSuite, :Handshake

    # An authenticator that admits the clients whose public keys a file lists. It reads the file once.
    #
    # @param path [String, #to_path] `ccb3-recipient1…` keys, one to a line, with `#` comments
    # @return [#call]
    # @raise [ArgumentError] if a line is not a public key, or there is none
    def self.allow_list(path)
      keys = ChaCha20Blake3::Hazmat::X25519.load_public_keys(path).to_set.freeze
      ->(peer) { keys.include?(peer.public_key.to_s) }
    end
  end
end
