# frozen_string_literal: true

module ChaCha20Blake3
  # What a file says about itself. None of it is authenticated until a key has opened the file.
  #
  # `format` is "ccb3" or "age", and `armor` says whether the file is text. `post_quantum` says that no
  # quantum computer could break any of its keys; it is nil if one is of an unknown type. `opens_with`
  # has its kinds of key in words.
  Header = Struct.new(:format, :armor, :post_quantum, :algorithm, :chunk_size, :opens_with) do
    class << self
      private

      def read(source)
        if Endpoint.path?(source)
          Native::Job.check_path(source)
          return File.open(source, "rb") { from(Inlet.new(_1)) }
        end
        inlet = Inlet.new(source)
        inlet.in_place { from(inlet) }
      end

      # Most headers fit in the first read. Each later try takes much more, so few are needed.
      def from(inlet)
        start = String.new
        wanted = 4096
        until (members = Native.header(fill(start, inlet, wanted), start.bytesize < wanted))
          wanted *= 40
        end
        new(*members).freeze
      end

      def fill(start, inlet, wanted)
        while start.bytesize < wanted
          piece = inlet.read(wanted - start.bytesize)
          break if piece.nil? || piece.empty?

          start << piece.b
        end
        start
      end
    end
  end
end
