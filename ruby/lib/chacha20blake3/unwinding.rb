# frozen_string_literal: true

require "English"

module ChaCha20Blake3
  # What is cutting the current code short, as far as an `ensure` clause can tell.
  class Unwinding
    # Whether `error` would let a program end as if all were well.
    def self.passes_for_success?(error)
      error.is_a?(StopIteration) ||
        (error.is_a?(SystemExit) && (error.success? || Thread.current != Thread.main))
    end

    # Whether a jump may be `Thread#kill` or a timeout, which an exception of ours must not stop.
    def self.forced? = Thread.current.status == "aborting" || !frames_inside_old_timeout.nil?

    # Before Ruby 3.3, `Timeout` leaves its block by `throw`, which sets no `$!`.
    def self.frames_inside_old_timeout
      return unless defined?(Timeout::Error.catch)

      frames = caller_locations
      depth = frames.index { _1.label == "catch" && _1.path.end_with?("/timeout.rb") }
      frames.first(depth) if depth
    end

    # Notes what is under way already, and so has nothing to do with a file that is opened now.
    def initialize
      @handled = $ERROR_INFO
      @jumping = jumping?
    end

    # An exception that has been raised since, and is not yet done with.
    def exception
      $ERROR_INFO unless $ERROR_INFO.equal?(@handled) || after_successful_exit?
    end

    # Whether `Thread#kill` or a timeout has come since.
    def jump? = !@jumping && jumping?

    private

    def jumping?
      Thread.current.status == "aborting" ||
        Unwinding.frames_inside_old_timeout&.any? { _1.label.start_with?("ensure in") }
    end

    # An `at_exit` block sees the program's `exit`, and has no `<main>` under it.
    def after_successful_exit?
      $ERROR_INFO.is_a?(SystemExit) && $ERROR_INFO.success? && Thread.current == Thread.main &&
        Fiber.blocking? && !caller_locations.last.label.start_with?("<")
    end
  end
  private_constant :Unwinding
end
