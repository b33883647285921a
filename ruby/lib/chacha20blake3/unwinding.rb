# frozen_string_literal: true

require_relative "old_timeout"

module ChaCha20Blake3
  # What is cutting the current code short, as far as an `ensure` clause can tell.
  class Unwinding
    # Whether `error` would let a program end as if all were well.
    def self.passes_for_success?(error)
      error.is_a?(StopIteration) ||
        (error.is_a?(SystemExit) && (error.success? || Thread.current != Thread.main))
    end

    # Whether a jump may be `Thread#kill` or a timeout, which an exception of ours must not stop.
    def self.forced? = jumps.positive?

    # How many of those are under way. They set no `$!`.
    def self.jumps = OldTimeout.fired.size + (Thread.current.status == "aborting" ? 1 : 0)

    # Notes what is under way already, and so has nothing to do with a file that is opened now.
    def initialize
      @handled = current
      @jumps = Unwinding.jumps
      @opened_at_exit = at_exit?
    end

    # An exception that has been raised since, and is not yet done with.
    def exception
      current unless current.equal?(@handled) || after_successful_exit?
    end

    # Whether `Thread#kill` or a timeout has come since.
    def jump? = Unwinding.jumps > @jumps

    private

    def current = $! # rubocop:disable Style/SpecialGlobalVars -- a Ractor may not read its alias

    # An `at_exit` block sees the program's `exit`.
    def after_successful_exit? = current.is_a?(SystemExit) && current.success? && !@opened_at_exit && at_exit?

    # Such a block has no `<main>` under it.
    def at_exit?
      Thread.current == Thread.main && Fiber.blocking? && !caller_locations.last.label.start_with?("<")
    end
  end
  private_constant :Unwinding
end
