# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # The connection has failed, and must be closed.
    class Error < StandardError; end

    # The server answered the handshake with an ERROR command.
    class Refused < Error; end
  end
end
