# frozen_string_literal: true

require "English"

module ChaCha20Blake3
  # The methods of {Reader} that read lines. They take the same arguments as IO's, and do not set `$_`.
  module Lines
    # Like `IO#gets`.
    #
    # @param separator [String, Integer, nil] `nil` for all the rest, `""` for a paragraph; or the limit
    # @param limit [Integer, nil] the most bytes to read, plus those that complete a character
    # @param chomp [Boolean] whether to drop the separator
    # @return [String, nil] nil at the end of the file
    def gets(separator = @in_main_ractor ? $INPUT_RECORD_SEPARATOR : "\n", limit = nil, chomp: false)
      (!limit && separator.is_a?(String) && @native.try_line(separator, chomp)) ||
        next_line(*line_arguments(separator, limit), chomp)
    end

    # Like {#gets}, but it raises at the end.
    #
    # @return [String]
    # @raise [EOFError]
    def readline(...) = gets(...) || raise(EOFError, "end of file reached")

    # Yields each remaining line.
    #
    # @param (see #gets)
    # @return [self, Enumerator]
    def each_line(separator = default_separator, limit = nil, chomp: false) # rubocop:disable Metrics/CyclomaticComplexity -- a call for each line is slow
      return enum_for(:each_line, separator, limit, chomp:) unless block_given?

      separator, limit = line_arguments(separator, limit)
      raise ArgumentError, "invalid limit: 0 for each_line" if limit&.zero?

      plain = !limit && separator
      while (line = (plain && @native.try_line(separator, chomp)) || next_line(separator, limit, chomp))
        yield line
      end
      self
    end
    alias each each_line

    # @return [Array<String>] the remaining lines
    def readlines(...)
      lines = []
      each_line(...).each { lines << _1 }
      whole = lines
    ensure
      # After an exception the caller never gets the lines that were gathered. Reading on would skip
      # them, so the Reader must fail.
      @native.fail_call unless whole || lines.empty?
    end

    # @return [Integer] the number of lines read
    def lineno = @native.lineno

    # @param number [Integer]
    def lineno=(number)
      @native.lineno = number
    end

    private

    # Only the main Ractor may read a global variable. {#gets} repeats this, to spare a call.
    def default_separator = @in_main_ractor ? $INPUT_RECORD_SEPARATOR : "\n"

    def line_arguments(separator, limit)
      return line_arguments(default_separator, separator) if !limit && separator.is_a?(Integer)

      # A bad argument is refused here, since an exception in mid-call would make the Reader fail.
      [separator && String.new(separator), limit && Integer(limit).then { _1 unless _1.negative? }]
    end

    def next_line(separator, limit, chomp)
      return String.new(encoding: external_encoding) if limit&.zero?
      return paragraph(limit, chomp) if separator == ""

      line = @steps.line(separator, limit, chomp)
      line && line.bytesize == limit ? complete_character(line) : line
    end

    def paragraph(limit, chomp)
      skip_newlines
      next_line("\n\n", limit, chomp).tap { skip_newlines }
    end

    def skip_newlines
      getbyte while @steps.peek == 10
    end

    # No character is longer than four bytes.
    def complete_character(line)
      3.times do
        break if line.valid_encoding? || line[-1].valid_encoding? || [nil, 10].include?(@steps.peek)

        line << read(1).force_encoding(line.encoding)
      end
      line
    end
  end
end
