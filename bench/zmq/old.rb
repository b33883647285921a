# frozen_string_literal: true

# The subprocess in which main.rb times whichever omq-blake3zmq is on its load path.

require "omq"
require "omq/blake3zmq"
require_relative "rivals"

rival = ZmqRivals::Mechanism.new
Harness::Subprocess.serve { |*arguments| rival.timer(*arguments) }
