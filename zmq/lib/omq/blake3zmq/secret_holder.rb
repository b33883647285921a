# frozen_string_literal: true

module OMQ
  module Blake3ZMQ
    # Keeps an object's secrets out of `inspect`, Marshal and YAML. The default backend's keys refuse
    # those by themselves, but a shared secret is a plain String, and another backend's keys may be too.
    module SecretHolder
      def inspect = "#<#{self.class}>"

      # Marshal's hook.
      #
      # @raise [TypeError] always
      def marshal_dump = raise(TypeError, "a #{self.class} holds secrets, and cannot be serialised")

      # YAML's hook.
      #
      # @raise [TypeError] always
      def encode_with(_coder) = marshal_dump
    end
  end
end
