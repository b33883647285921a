# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # Always that of the chacha20blake3 gem.
    VERSION = "0.6.0"
  end
end
