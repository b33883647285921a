# frozen_string_literal: true

module ChaCha20Blake3
  module ActiveRecord
    # Gives a Rails application the task `chacha20blake3:reseal`.
    class Railtie < ::Rails::Railtie
      rake_tasks { load File.expand_path("tasks.rb", __dir__) }
    end
  end
end
