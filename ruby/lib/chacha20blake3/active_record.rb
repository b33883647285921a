# frozen_string_literal: true

require "active_record"
require "chacha20blake3"
require_relative "active_record/deferred"
require_relative "active_record/encryptor"
require_relative "active_record/report"

module ChaCha20Blake3
  # Makes Active Record's `encrypts` store tokens, and search for them under every key of a {Keyring}.
  #
  # @example
  #   ChaCha20Blake3::ActiveRecord.keyring = -> { ChaCha20Blake3::Keyring.parse(ENV.fetch("APP_KEYS")) }
  #
  #   class User < ApplicationRecord
  #     encrypts :email, deterministic: true
  #   end
  module ActiveRecord
    # A query asks something of an encrypted column that the database cannot answer.
    class FilterError < ::ActiveRecord::ActiveRecordError; end

    # {ActiveRecord.reseal} went through all the rows, but had to leave some as they were.
    class ResealError < ::ActiveRecord::ActiveRecordError
      # @return [Report]
      attr_reader :report

      def initialize(report)
        super([report, *report.problems].join("\n"))
        @report = report
      end
    end

    class << self
      # Sets the keys of every attribute whose {Encryptor} has none of its own.
      #
      # @param keyring [Keyring, #call] a callable is called once, when the keys are first needed
      def keyring=(keyring)
        @keyring = Deferred.new(keyring, Keyring)
      end

      # @return [Keyring]
      def keyring
        @keyring&.value or
          raise ::ActiveRecord::Encryption::Errors::Configuration, "#{self}.keyring has not been set"
      end

      # Stores every encrypted value as its attribute would store it now. It is safe to run beside the
      # application, to stop, and to run again.
      #
      # @param rows [Class, ::ActiveRecord::Relation] a model, whose default scope is ignored, or some rows
      # @param batch_size [Integer] how many rows are read at once
      # @yieldparam report [Report] the progress, after each batch
      # @return [Report]
      # @raise [ResealError] at the end, if any row could not be resealed
      def reseal(rows, batch_size: 1000, &progress)
        rows = rows.unscoped if rows.is_a?(Class)
        Reseal.new(rows).call(batch_size:, &progress).tap { raise ResealError, _1 if _1.problems.any? }
      end
    end
  end
end

# Loading Active Record's classes any earlier would make Rails ignore some of its settings.
ActiveSupport.on_load(:active_record) { require_relative "active_record/hooks" }
require_relative "active_record/railtie" if defined?(Rails::Railtie)
