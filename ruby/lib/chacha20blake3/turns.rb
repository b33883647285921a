# frozen_string_literal: true

module ChaCha20Blake3
  # Lets one thread or fiber at a time make a call of several steps on the native half of a file.
  #
  # Waiting for a Mutex frees the GVL, can be interrupted, and suits a fiber scheduler.
  class Turns
    def initialize(native)
      @native = native
      @mutex = Mutex.new
      @holder = nil
    end

    # Makes one call. However else the block is left, the file fails, since it may now have a gap.
    def call
      begun = false
      result = take do
        begun = true
        @native.begin_call
        yield.tap { @native.end_call }
      end
      begun = false
      result
    ensure
      @native.fail_call if begun
    end

    # Runs the block between calls, in a signal handler too.
    def take
      refuse_to_wait if @mutex.owned? || held_by_paused_fiber?
      exclusively do
        @holder = Thread.current
        yield
      ensure
        @holder = nil
      end
    end

    private

    # Only `synchronize` unlocks wherever an interrupt lands, but a signal handler may not call it.
    def exclusively
      entered = false
      @mutex.synchronize { (entered = true) && yield }
    rescue ThreadError
      raise if entered || !@mutex.try_lock

      in_handler = true
      yield
    ensure
      @mutex.unlock if in_handler
    end

    # Without a scheduler, a thread that waits cannot resume its own paused fiber. Ruby 3.1's Mutex
    # would wait all the same.
    def held_by_paused_fiber? = @holder == Thread.current && @mutex.locked? && !Fiber.current_scheduler

    def refuse_to_wait = raise(ThreadError, "deadlock; this thread is already inside a call on this file")
  end
  private_constant :Turns
end
