# frozen_string_literal: true

require_relative "rails_helper"
require_relative "../page_helper"

class GuideTest < RailsCase
  include PageHelper

  # The secrets that the guide's reader has already.
  SECRETS = <<~RUBY.tr("\n", ";")
    ENV["APP_KEYS"] = "1=#{ChaCha20Blake3.encode_key(KEY)}"
    ENV["LOCKBOX_MASTER_KEY"] = "0" * 64
    ActiveRecord::Encryption.configure(primary_key: "a", deterministic_key: "b", key_derivation_salt: "c")
  RUBY

  def test_the_examples_in_the_guide
    examples = program(File.join(ROOT, "docs/guides/rails.md"))
    assert_includes examples, "documented("
    run_program("docs/guides/rails.md", SECRETS + examples, "-r", File.join(__dir__, "database"))
  end

  def test_the_examples_in_the_readme
    examples = program(File.join(ROOT, "README.md"), rails: true)
    assert_includes examples, "encrypts"
    table = "ActiveRecord::Schema.define { create_table(:users, force: true) { _1.text :email, :ssn } };"
    drop = "ActiveRecord::Base.lease_connection.drop_table(:users)"
    run_program("README.md", table + examples + drop, "-r", File.join(__dir__, "database"))
  end

  def test_the_signatures_list_exactly_the_public_methods
    signatures = File.read(File.join(ROOT, "ruby/sig/active_record.rbs")).sub(/^ *interface.*?end$/m, "")
    declared = signatures.scan(/^ *(?:def|attr_accessor) (?:self\.)?([\w=?]+):/).flatten - ["initialize"]
    classes = [Encryptor, Adapter::ResealError, Adapter::Report]
    defined = classes.flat_map { _1.public_instance_methods(false) }
    defined = defined.grep_v(/=\z/) + Adapter.singleton_methods(false)
    assert_equal defined.map(&:to_s).sort, declared.sort
  end

  def test_requiring_it_loads_no_model_class_and_needs_no_key
    script = <<~RUBY
      require "chacha20blake3/active_record"
      ChaCha20Blake3::ActiveRecord::Encryptor.new(aad: "a")
      p ActiveRecord.autoload?(:Base).nil?
      ChaCha20Blake3::ActiveRecord.keyring rescue puts $!.message
    RUBY
    assert_equal "false\nChaCha20Blake3::ActiveRecord.keyring has not been set\n", run_script(script)
  end
end
