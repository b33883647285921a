# frozen_string_literal: true

require "rake"

Rake.application.last_description = "Reseal the encrypted columns of every model, or of MODELS=User,Order"
Rake::Task.define_task("chacha20blake3:reseal" => :environment) do
  models = ENV.fetch("MODELS", "").split(/[\s,]+/).reject(&:empty?).map(&:constantize)
  if models.empty?
    Rails.application.eager_load! if defined?(Rails.application)
    # A subclass needs a run of its own only for a table or an attribute that its parent lacks.
    models = ActiveRecord::Base.descendants.select do |model|
      parent = model.superclass
      model.chacha20blake3_attributes.any? && !model.abstract_class? && model.table_exists? &&
        (model.chacha20blake3_attributes != parent.chacha20blake3_attributes || parent.abstract_class? ||
         model.table_name != parent.table_name)
    end
  end
  abort "No model has attributes that hold tokens." if models.empty?

  errors = models.filter_map do |model|
    ChaCha20Blake3::ActiveRecord.reseal(model) { puts _1 }
    nil
  rescue ChaCha20Blake3::ActiveRecord::ResealError => e
    e.message
  end
  abort errors.join("\n") if errors.any?
end
