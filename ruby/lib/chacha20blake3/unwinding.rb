# frozen_string_literal: true

require_relative "old_timeout"

module ChaCha20Blake3
  # Tells whether an exception, `Thread#kill` or a timeout is cutting the current code short. A {Writer}
  # asks this to decide between sealing and discarding its file.
  class Unwinding
    # Whether `error` would let a program end as if all were well.
    def self.passes_for_success?(error)
      error.is_a?(StopIteration) ||
        (error.is_a?(SystemExit) && (error.success? || Thread.current != Thread.main))
    end

    # Whether `Thread#kill` or a timeout is under way. If so we must not raise, since that would cancel
    # it.
    def self.forced? = jumps.positive?

    # How many kills and timeouts are under way. Neither sets `$!`.
    def self.jumps = OldTimeout.fired.size + (Thread.current.status == "aborting" ? 1 : 0)

    # Records what is already under way as the file is opened, since that is no reason to discard the
    # file.
    def initialize
      @handled = current
      @jumps = Unwinding.jumps
      @opened_at_exit = at_exit?
    end

    # The exception that is being raised or rescued, if it came after the file was opened.
    def exception
      current unless current.equal?(@handled) || after_successful_exit?
    end

    # Whether `Thread#kill` or a timeout has come since the file was opened.
    def jump? = Unwinding.jumps > @jumps

    private

    def current = $! # rubocop:disable Style/SpecialGlobalVars -- a Ractor may not read its alias

    # In an `at_exit` block, `$!` holds the program's `exit`. A successful one is no failure of the
    # writing.
    def after_successful_exit? = current.is_a?(SystemExit) && current.success? && !@opened_at_exit && at_exit?

    # Whether this is an `at_exit` block, whose backtrace does not end in `<main>`.
    def at_exit?
      Thread.current == Thread.main && Fiber.blocking? && !caller_locations.last.label.start_with?("<")
    end
  end
  private_constant :Unwinding
end
