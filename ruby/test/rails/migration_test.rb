# frozen_string_literal: true

require_relative "rails_helper"
require "lockbox"

class MigrationTest < RailsCase
  # Lockbox 2.1's `has_encrypted` wrote these into a table `people`, with a master key of zeros.
  LOCKBOX = {
    email: [:string, "zoë@example.com", "sUBWukgnWXPBeUySF3AiQBREvw1CNZIjq1ns5uihwhVw0eTt6r6H/nU/02I="],
    age: [:integer, 42, "8nklqQuXVZn0RloEvyUg2ZtLDV9LzAVTtqsmaCLanlgGKZN7"],
    weight: [:float, 61.5, "yKqbfHXZgCKygIPl6p/xsCAaDHl/cZNdYLb9PdZbneN1iQT+"],
    born_on: [:date, Date.new(1990, 2, 3), "QLerguhW78n5kYGiZC2Pmb7rKsDFuLyCJEq/BudttCOvzWUBFWw="]
  }.freeze

  def test_plaintext_is_read_and_found_only_on_request
    raw.create!(email: "Ann", ssn: "1")
    assert_raises(Errors::Decryption) { people.first.ssn }
    users = people(support_unencrypted_data: true, downcase: true)
    users.create!(email: "Ann", ssn: "2")
    assert_equal %w[1 2], users.where(email: "Ann").order(:id).pluck(:ssn)
    with_config(:support_unencrypted_data, true) do
      assert_equal "1", people.first.ssn
      assert_raises(Errors::Decryption) { people(support_unencrypted_data: false).first.ssn }
    end
    Adapter.reseal(users)
    assert_equal %w[1 2], people.where(email: "ann").order(:id).pluck(:ssn)
  end

  def test_damaged_ciphertext_is_never_plaintext
    rails_keys
    people(encryptor: Encryption::Encryptor.new).create!(ssn: "1")
    message = stored(:ssn).first
    token = OLD.seal_token("1")
    [token[0, 40], "ccb3.", NEW.seal_token("1"), message.chop,
     message[0, 9]].product([[], :rails]) do |value, previous|
      raw.update_all(ssn: value)
      assert_raises(Errors::Decryption, value) { people(support_unencrypted_data: true, previous:).first.ssn }
    end
  end

  def test_a_token_is_not_a_way_to_search
    people.create!(email: "ann")
    assert_empty people(support_unencrypted_data: true).where(email: stored(:email).first)
  end

  def test_the_values_of_rails_are_read_and_found_only_on_request
    rails_keys(support_sha1_for_non_deterministic_encryption: true)
    long = "é" * 200
    people(encryptor: Encryption::Encryptor.new).create!(email: "ann", ssn: long)
    assert_match(/\A\{"p":/, stored(:email).first)
    assert_raises(Errors::Decryption) { people.first.ssn }
    users = people(previous: :rails)
    users.create!(email: "ann", ssn: "2")
    assert_equal "ann", OLD.open_token(stored(:email).last)
    assert_equal [long, "2"], users.where(email: "ann").order(:id).pluck(:ssn)
    assert_equal 1, Adapter.reseal(users).resealed
    assert_equal [long, "2"], people.where(email: "ann").order(:id).pluck(:ssn)
  end

  def test_previous_takes_the_options_of_rails
    rails_keys
    model { encrypts :email, :photo, key: "one", deterministic: true }.create!(email: "ann", photo: "bytes")
    previous = %w[two one].map { { key: _1, deterministic: true } }
    users = model { encrypts :email, :photo, deterministic: true, previous: }
    assert_equal [%w[ann bytes]], users.where(email: "ann", photo: "bytes").pluck(:email, :photo)
  end

  def test_a_search_that_would_miss_older_rows_raises
    [{ lockbox: Lockbox.new(key: KEY) }, { key: "one" }, { encryptor: Encryptor.new(NEW) }].each do |previous|
      users = people(previous:)
      assert_match(/reseal/, assert_raises(Adapter::FilterError) { users.find_by(email: "ann") }.message)
      assert_empty users.where(email: nil)
    end
  end

  def test_a_global_previous_scheme_that_names_an_encryptor
    rails_keys(previous: [{ encryptor: Encryption::Encryptor.new }])
    people(encryptor: Encryption::Encryptor.new).create!(ssn: "1")
    assert_equal ["1"], people.pluck(:ssn)
  end

  def test_rails_can_read_tokens_as_a_previous_scheme
    rails_keys
    people.create!(ssn: "1")
    assert_equal ["1"], people(key: "one", previous: { encryptor: Encryptor.new }).pluck(:ssn)
  end

  def test_a_change_of_aad_case_and_determinism
    people.create!(email: "Ann", ssn: "1")
    users = model do
      encrypts :email, :ssn, deterministic: true, downcase: true, encryptor: Encryptor.new(aad: "new"),
                             previous: { deterministic: true, encryptor: Encryptor.new }
    end
    assert_equal ["1"], users.where(email: "Ann").pluck(:ssn)
    Adapter.reseal(users)
    assert_equal 1, users.where(email: "ANN", ssn: "1").count
    assert_equal 1, Adapter.reseal(model { encrypts :ssn, encryptor: Encryptor.new(aad: "new") }).resealed
    refute_equal OLD.search_tokens("1", aad: "new"), stored(:ssn)
  end

  def test_ignore_case_loses_no_capitals
    rails_keys
    raw.create!(email: "Ann")
    model { encrypts :email, deterministic: true, ignore_case: true, key: "one" }.create!(email: "Bob")
    assert_match(/\A\{"p":/, stored(:original_email).last)
    users = model do
      encrypts :email, deterministic: true, ignore_case: true, support_unencrypted_data: true,
                       previous: { key: "one", deterministic: true, ignore_case: true }
    end
    assert_equal %w[Ann Bob], users.order(:id).map(&:email)
    Adapter.reseal(users)
    assert_equal %w[Ann Bob], users.where(email: %w[ANN BOB]).order(:id).map(&:email)
  end

  def test_numbers_that_lockbox_stored_as_text
    box = Lockbox.new(key: KEY, encode: true)
    raw.create!(%w[42 12345678].map { { note: box.encrypt(_1) } })
    users = model do
      attribute :note, :integer
      encrypts :note, previous: { lockbox: box }
    end
    assert_equal [42, 12_345_678], users.order(:id).pluck(:note)
  end

  def test_the_values_of_lockbox
    LOCKBOX.each do |name, (type, value, ciphertext)|
      raw.delete_all
      raw.create!([{ note: ciphertext }, { note: "" }])
      key = Lockbox.attribute_key(table: "people", attribute: "#{name}_ciphertext", master_key: "0" * 64)
      previous = { lockbox: -> { Lockbox.new(key:, encode: true) } }
      users = typed_note(type, support_unencrypted_data: true, previous:)
      assert_equal value, users.first.note
      assert_equal 2, Adapter.reseal(users).resealed
      assert_equal 1, typed_note(type).where(note: value).count
      raw.update_all(note: ciphertext.swapcase)
      assert_raises(Errors::Decryption) { users.first.note }
    end
  end

  private

  def typed_note(type, **options)
    model do
      attribute :note, type
      encrypts :note, deterministic: true, **options
    end
  end
end
