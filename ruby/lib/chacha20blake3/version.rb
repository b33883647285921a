# frozen_string_literal: true

module ChaCha20Blake3
  # The version of the gem, and of the Rust core inside it.
  VERSION = "0.6.0"
end
