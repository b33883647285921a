# frozen_string_literal: true

require "timeout" if RUBY_VERSION < "3.3"

module ChaCha20Blake3
  # Before Ruby 3.3, `Timeout` leaves its block by `throw`, which an `ensure` clause cannot tell from
  # success. So we watch its two methods, and change neither.
  module OldTimeout
    KEY = :chacha20blake3_timeouts

    # The timeouts that have fired in this fiber, and have not yet left their blocks.
    def self.fired = Thread.current[KEY] || []

    def self.watch(error_class)
      TracePoint.new(:call) { note(_1.self) }.enable(target: error_class.instance_method(:exception))
      TracePoint.new(:return) { forget(_1) }.enable(target: error_class.method(:catch))
    end

    def self.note(error)
      is_inside = caller_locations.any? { _1.label == "catch" && _1.path.end_with?("/timeout.rb") }
      return unless is_inside && error.thread == Thread.current

      Thread.current[KEY] = fired + [error.instance_variable_get(:@catch_value) || error]
    end

    def self.forget(event)
      return if fired.empty?

      error = event.binding.local_variable_get(:exc)
      Thread.current[KEY] = fired.take_while { !_1.equal?(error) }
    end

    watch(Timeout::Error) if defined?(Timeout::Error.catch)
  end
  private_constant :OldTimeout
end
