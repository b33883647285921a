# frozen_string_literal: true

module ChaCha20Blake3
  # The steps of {Reader#pread}. Each call has a native reader of its own, so threads take turns only
  # to use the position of an IO.
  class Pread
    def initialize(native, turns, inlet)
      @native = native
      @turns = turns
      @inlet = inlet
    end

    def call(out, limit, offset)
      own = @turns.take { @native.another(offset) }
      complete = limit.zero?
      until complete
        fill(own, limit - out.bytesize)
        complete = own.take(out, limit, nil)
      end
      out
    ensure
      own&.close
    end

    private

    def fill(own, wanted)
      while (request = own.fill(wanted))
        offset, length = request
        @inlet.positioned? ? own.feed(@inlet.pread(length, offset) || "") : feed_in_turn(own, length, offset)
      end
    end

    def feed_in_turn(own, length, offset)
      @turns.take do
        @native.displaced
        @inlet.seek(offset, IO::SEEK_SET)
        own.feed(@inlet.read(length) || "")
      end
    end
  end
  private_constant :Pread
end
