# frozen_string_literal: true

require "omq"
require_relative "blake3zmq/protocol"
require_relative "blake3zmq/mechanism"
require_relative "blake3zmq/guards"
