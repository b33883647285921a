# frozen_string_literal: true

require "stringio"

module ChaCha20Blake3
  # What a {Writer} or {Reader} needs to know about the object that it is given.
  module Endpoint
    module_function

    # A File and a Pathname both have `to_path`, `read` and `write`. Only the File has `to_io`.
    def path?(object)
      object.respond_to?(:to_str) || (object.respond_to?(:to_path) && !object.respond_to?(:to_io))
    end

    # A Tempfile that has been closed can only be reached by its name.
    def closed_file?(object) = object.respond_to?(:to_path) && object.respond_to?(:closed?) && object.closed?

    # A FIFO or device may block for ever, and only Ruby's own IO can be interrupted then.
    def device?(path) = File.exist?(path) && !File.file?(path)

    # `sync` turns Ruby's buffer off. Otherwise `close` would flush it, and could wait for ever for a
    # reader.
    def open_to_write(device) = File.open(device, File::WRONLY, binmode: true).tap { _1.sync = true }

    def same?(first, second)
      return first.equal?(second) unless first.respond_to?(:to_io) && second.respond_to?(:to_io)

      File.identical?(first, second) && File.file?(first.to_io)
    end

    # The position of a file or StringIO, or nil for anything that cannot seek.
    def position(io)
      io.pos if io.respond_to?(:seek) && io.respond_to?(:pos)
    rescue Errno::ESPIPE
      nil
    end

    # Ruby's own methods keep no String that they are given, so its memory can be used again.
    def built_in?(io, name)
      (io.is_a?(IO) || io.is_a?(StringIO)) && io.public_method(name).source_location.nil?
    end
  end
  private_constant :Endpoint
end
