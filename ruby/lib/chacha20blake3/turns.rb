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

    # Runs the block as one call on the native half. If the block does not end normally, the file fails,
    # because some bytes may have been skipped.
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

    # Runs the block while no other call is under way. This also works in a signal handler.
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

    # `synchronize` is the only way to lock that unlocks wherever an interrupt arrives. Ruby forbids it
    # in a signal handler, so there this falls back on `try_lock`.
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

    # If a paused fiber of this thread holds the lock and there is no scheduler, nothing can resume that
    # fiber while we wait. Ruby 3.1's Mutex does not detect this deadlock.
    def held_by_paused_fiber? = @holder == Thread.current && @mutex.locked? && !Fiber.current_scheduler

    def refuse_to_wait = raise(ThreadError, "deadlock; this thread is already inside a call on this file")
  end
  private_constant :Turns
end
