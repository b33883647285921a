# frozen_string_literal: true

require "json"
require "rbconfig"

# Times rivals in alternation, so that a noisy moment costs them all alike, and prints records
# for bench/report.py.
#
# A timer is anything whose `call(count)` does its work `count` times and returns the seconds taken.
module Harness
  ROUNDS = 5
  # Long enough to include the garbage collections that a rival's own results cause.
  SLICE_SECONDS = 0.03

  module_function

  # A timer for the block.
  def timer(&) = ->(count) { time(count, &) }

  def time(count)
    started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    yield while (count -= 1) >= 0
    Process.clock_gettime(Process::CLOCK_MONOTONIC) - started
  end

  # Returns each timer's seconds a call, in its best round.
  def race(timers)
    counts = timers.map { calibrate(_1) }
    Array.new(ROUNDS) { timers.zip(counts).map { slice(*_1) } }.transpose.map(&:min)
  end

  # One call comes first, off the clock. It collects the last rival's garbage, and leaves its own.
  def slice(timer, count)
    timer.call(1)
    timer.call(count) / count
  end

  # The number of calls that fill a slice.
  def calibrate(timer)
    count = 1
    count *= 8 while (seconds = timer.call(count)) < SLICE_SECONDS / 10
    (count * SLICE_SECONDS / seconds).ceil
  end

  # Races the timers, which are keyed by column, and prints a row of `table`.
  def record(table, timers, **fields)
    puts JSON.generate({ table:, **fields, seconds: timers.keys.zip(race(timers.values)).to_h })
    $stdout.flush
  end

  def note(text) = puts(JSON.generate({ note: text }))

  # A rival in a process of its own, for a library that cannot be loaded beside ours.
  class Subprocess
    # The other end: answers each request with the timer that the block makes from its arguments.
    def self.serve
      $stdout.sync = true
      current = timer = nil
      $stdin.each_line do |line|
        count, *arguments = JSON.parse(line)
        timer = yield(*arguments) unless arguments == current
        current = arguments
        puts timer.call(count)
      end
    end

    def initialize(*command)
      @pipe = IO.popen(command, "r+")
      at_exit { @pipe.close }
    end

    def timer(*arguments)
      lambda do |count|
        @pipe.puts JSON.generate([count, *arguments])
        Float(@pipe.readline)
      end
    end
  end
end
