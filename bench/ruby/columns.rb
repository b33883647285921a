# frozen_string_literal: true

# Times Active Record loading rows from SQLite and reading two encrypted columns of each.
#
#   scripts/with-rails ruby -I ruby/lib bench/ruby/columns.rb

require "chacha20blake3/active_record"
require_relative "harness"

ROWS = 10_000
VALUES = Array.new(ROWS) { { email: "user#{_1}@example.com", ssn: format("%09d", _1) } }.freeze

ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: ":memory:")
ActiveRecord::Encryption.configure(primary_key: "a" * 32, key_derivation_salt: "c",
                                   support_sha1_for_non_deterministic_encryption: false)
keys = { 1 => ChaCha20Blake3.generate_key }
ChaCha20Blake3::ActiveRecord.keyring = ChaCha20Blake3::Keyring.new(keys, current: 1)

def model(table, options)
  ActiveRecord::Base.lease_connection.create_table(table) { _1.text :email, :ssn }
  Class.new(ActiveRecord::Base) do
    self.table_name = table
    encrypts :email, deterministic: true, **options[:email] if options
    encrypts :ssn, **options[:ssn] if options
  end
end

def loading(model)
  model.insert_all(VALUES)
  raise "the rows came back changed" unless model.order(:id).pluck(:email, :ssn) == VALUES.map(&:values)

  Harness.timer { model.all.each { [_1.email, _1.ssn] } }
end

# A key provider leaves an attribute to Rails. These are the ones that it would choose by itself.
rails = { email: { key_provider: ActiveRecord::Encryption::DeterministicKeyProvider.new("b" * 32) },
          ssn: { key_provider: ActiveRecord::Encryption.key_provider } }

Harness.record("Active Record: loading 10,000 rows with two encrypted columns",
               { "Ours" => loading(model("ours", { email: {}, ssn: {} })),
                 "Rails' own encryption" => loading(model("rails", rails)),
                 "Unencrypted" => loading(model("plain", nil)) },
               row: "Active Record #{ActiveRecord.version}, SQLite")
