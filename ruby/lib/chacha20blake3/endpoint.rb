# frozen_string_literal: true

require "stringio"

module ChaCha20Blake3
  # What a {Writer} or {Reader} needs to know about the object that it is given.
  module Endpoint
    module_function

    # A File has a path and a Pathname can read and write, so neither alone tells them apart.
    def path?(object)
      object.respond_to?(:to_str) || (object.respond_to?(:to_path) && !object.respond_to?(:to_io))
    end

    # Ruby's own methods keep no String that they are given, so its memory can be used again.
    def built_in?(io, name)
      (io.is_a?(IO) || io.is_a?(StringIO)) && io.public_method(name).source_location.nil?
    end
  end
  private_constant :Endpoint
end
