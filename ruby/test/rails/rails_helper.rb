# frozen_string_literal: true

require_relative "../test_helper"
require_relative "database"

class RailsCase < TestCase
  Adapter = ChaCha20Blake3::ActiveRecord
  Encryptor = Adapter::Encryptor
  Encryption = ActiveRecord::Encryption
  Errors = Encryption::Errors

  OLD = Keyring.new({ 1 => KEY }, current: 1)
  BOTH = Keyring.new({ 1 => KEY, 2 => KEY.reverse }, current: 2)
  NEW = Keyring.new({ 2 => KEY.reverse }, current: 2)

  def setup
    Adapter.keyring = OLD
    @constants = []
    connection.create_table(:people, force: true) do |t|
      t.text :email, :original_email, :ssn, :note, :type
      t.binary :photo
      t.integer :team_id
      t.integer :lock_version, default: 0
    end
  end

  def teardown
    connection.tables.each { connection.drop_table(_1) }
    connection.clear_cache!
    ActiveRecord::Base.schema_cache.clear!
    @constants.each { Object.send(:remove_const, _1) }
    Encryption.configure(support_unencrypted_data: false, previous_schemes: [])
  end

  private

  def connection = ActiveRecord::Base.lease_connection

  def model(name = nil, table: "people", parent: ApplicationRecord, &body)
    model = Class.new(parent) { self.table_name = table }
    Object.const_set(@constants.push(name).last, model) if name
    model.class_eval(&body) if body
    model
  end

  # A searchable email and a random ssn.
  def people(name = nil, **options)
    model(name) do
      encrypts :email, deterministic: true, **options
      encrypts :ssn, **options
    end
  end

  # The table as it is stored.
  def raw = @raw ||= model { self.lock_optimistically = false }

  def stored(column) = raw.order(:id).pluck(column)

  def rotate = Adapter.keyring = BOTH

  def rails_keys(**options)
    Encryption.configure(primary_key: "primary", deterministic_key: "fixed", key_derivation_salt: "salt",
                         support_sha1_for_non_deterministic_encryption: false, **options)
  end

  def with_config(name, value)
    before = Encryption.config.public_send(name)
    Encryption.config.public_send("#{name}=", value)
    yield
  ensure
    Encryption.config.public_send("#{name}=", before)
  end
end
