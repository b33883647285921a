# frozen_string_literal: true

# The subprocess in which a benchmark times whichever chacha20blake3 gem is on its load path.

require "chacha20blake3"
require_relative "rivals"

rival = Rivals::OldGem.new
Harness::Subprocess.serve { |*arguments| rival.timer(*arguments) }
