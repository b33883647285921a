# frozen_string_literal: true

require "etc"
require "json"
require "rbconfig"

# Times rivals in alternation, so that a noisy moment costs them all alike, and prints Markdown.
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
    rounds = Array.new(ROUNDS) { timers.zip(counts).map { |timer, count| timer.call(count) / count } }
    rounds.transpose.map(&:min)
  end

  # The number of calls that fill a slice.
  def calibrate(timer)
    count = 1
    count *= 8 while (seconds = timer.call(count)) < SLICE_SECONDS / 10
    (count * SLICE_SECONDS / seconds).ceil
  end

  def machine
    cpu = File.read("/proc/cpuinfo")[/^model name\s*: (.*)/, 1] if File.exist?("/proc/cpuinfo")
    "#{cpu || RUBY_PLATFORM}, #{Etc.nprocessors} cores, Ruby #{RUBY_VERSION}"
  end

  def size_label(bytes)
    unit, name = { 1 << 20 => "MiB", 1 << 10 => "KiB", 1 => "B" }.find { |size, _| (bytes % size).zero? }
    "#{grouped(bytes / unit)} #{name}"
  end

  def grouped(number) = number.round.to_s.gsub(/\B(?=(\d{3})+\z)/, ",")

  def print_header(title, columns)
    puts "\n### #{title}\n\n"
    print_row(columns)
    print_row(["---:"] * columns.size)
  end

  def print_row(cells) = puts("| #{cells.join(' | ')} |")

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

    def initialize(*ruby_arguments)
      @pipe = IO.popen([RbConfig.ruby, *ruby_arguments], "r+")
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
