# frozen_string_literal: true

require_relative "rails_helper"
require "active_record/fixtures"
require "logger"
require "tmpdir"

class ValuesTest < RailsCase
  def test_a_column_holds_a_token_of_the_utf8_bytes
    users = people
    texts = ["", " ", "ann", "Zoë 東京 مرحبا 🔑", "a\0b", "ccb3.short", "a" * 5000]
    texts.each { users.create!(email: _1, ssn: _1) }
    assert_equal texts.map { [_1, _1] }, users.order(:id).map { [_1.email, _1.ssn] }
    assert_equal texts.map { OLD.seal_token(_1, deterministic: true) }, stored(:email)
    assert_equal texts.map(&:b), OLD.open_token_many(stored(:ssn))
  end

  def test_null_stays_null_and_equal_random_values_differ
    people.create!([{}, { ssn: "1" }, { ssn: "1" }])
    assert_equal [nil, nil, nil], stored(:email)
    assert_equal 3, stored(:ssn).uniq.size
    assert_equal [nil, "1", "1"], people.order(:id).pluck(:ssn)
  end

  def test_text_in_any_encoding_is_the_same_text
    users = people(downcase: true)
    spellings = [*%w[UTF-8 ISO-8859-1 UTF-16LE].map { "ZOË".encode(_1) }, "ZOË".b]
    spellings.each { users.create!(email: _1) }
    assert_equal ["zoë"] * 4, users.pluck(:email)
    spellings.each { assert_equal 4, users.where(email: _1).count }
  end

  def test_invalid_text_is_refused_without_being_quoted
    ["secret\xFF", "secret\xFF".b, "secret\x81".dup.force_encoding("Shift_JIS")].each do |text|
      error = assert_raises(Errors::Encoding) { people.create!(ssn: text) }
      refute_match(/secret|\\x/, error.full_message.lines.first)
    end
    assert_empty stored(:ssn)
  end

  def test_binary_attributes_in_binary_and_text_columns
    users = model do
      attribute :note, :binary
      encrypts :photo, :note, deterministic: true
    end
    values = ["".b, "\\x00\\000".b, (0..255).to_a.pack("C*")]
    values.each { users.create!(photo: _1, note: _1) }
    assert_equal values.zip(values), users.order(:id).map { [_1.photo, _1.note] }
    assert_equal [values, values], %i[photo note].map { OLD.open_token_many(stored(_1)) }
    rotate
    values.each { assert_equal _1, users.find_by(photo: _1, note: _1).photo }
    assert_equal 3, Adapter.reseal(users).resealed
    assert_equal values, NEW.open_token_many(stored(:photo))
    assert users.first.encrypted_attribute?(:photo)
  end

  def test_json_and_serialized_attributes_in_either_order
    users = model do
      attribute :note, :json
      serialize :ssn, coder: JSON
      serialize :photo, coder: JSON
      encrypts :note, :ssn, :photo, :email
      serialize :email, coder: JSON
    end
    user = users.create!(%i[note ssn photo email].index_with { { "é" => [1] } }).reload
    %i[note ssn photo email].each do |name|
      assert_equal '{"é":[1]}'.b, OLD.open_token(stored(name).first)
      assert_equal [{ "é" => [1] }, false], [user[name], user.changed?]
      user[name]["é"] << 2
      user.save!
      assert_equal({ "é" => [1, 2] }, user.reload[name])
    end
  end

  def test_other_types_come_back_equal
    { integer: -5, float: 0.1, decimal: BigDecimal("1.25"), boolean: false, date: Date.new(1990, 2, 3),
      datetime: Time.utc(2020, 1, 2, 3, 4, 5, 678_901) }.each do |type, value|
      users = model do
        attribute :note, type
        encrypts :note, deterministic: true
      end
      id = users.create!(note: value).id
      assert_equal [[id, value]], users.where(note: value).pluck(:id, :note)
    end
  end

  def test_declarations_that_would_store_the_wrong_thing_are_refused
    assert_raises(Errors::Configuration) { people.attribute :ssn, :json }
    assert_raises(Errors::Configuration) { people.encrypts :ssn }
    assert_raises(Errors::Configuration) { people(encryptor: Encryptor.new, key: "ignored") }
    assert_raises(Errors::Configuration) { people(previous: :lockbox) }
    assert_raises(TypeError) { Encryptor.new(nil) }
  end

  def test_dirty_tracking_compares_plaintext
    people.create!(email: "ann", ssn: "1")
    rotate
    user = people.first
    user.assign_attributes(email: "ann", ssn: "1")
    refute_predicate user, :changed?
    user.ssn << "2"
    assert_equal({ "ssn" => %w[1 12] }, user.changes)
    user.save!
    assert_equal [false, "12"], [user.changed?, user.reload.ssn]
  end

  def test_ignore_case_keeps_the_original_under_the_same_encryptor
    users = model do
      encrypts :email, deterministic: true, ignore_case: true, encryptor: Encryptor.new(NEW, aad: "e")
    end
    users.create!(email: "Ann")
    assert_equal "Ann", users.find_by(email: "aNN").email
    assert_equal %w[ann Ann], NEW.open_token_many(stored(:email) + stored(:original_email), aad: "e")
    ["Bob", nil].each do |email|
      users.update_all(email:)
      assert_equal [email&.downcase], users.all.map(&:email)
    end
  end

  def test_a_value_that_does_not_open_raises
    token = OLD.seal_token("1")
    ["1", "", token.chop, "#{token} ", NEW.seal_token("1"), OLD.seal_token("1", aad: "other")].each do |value|
      id = raw.create!(ssn: value).id
      assert_match(/#ssn does not open/, assert_raises(Errors::Decryption) { people.find(id).ssn }.message)
      assert_raises(Errors::Decryption) { people.where(id:).pluck(:ssn) }
    end
  end

  def test_the_default_of_a_column_is_read_and_found
    connection.add_column(:people, :city, :text, default: "")
    raw.create!
    users = model { encrypts :city, deterministic: true }
    users.create!
    assert_equal ["", OLD.seal_token("", deterministic: true)], stored(:city)
    assert_equal ["", ""], users.where(city: "").pluck(:city)
  end

  def test_keys_are_read_once_at_first_use
    calls = 0
    Adapter.keyring = -> { (calls += 1) && OLD }
    users = people
    users.create!
    assert_equal 0, calls
    users.create!(email: "a", ssn: "b")
    assert_equal 1, calls
    refute_match(/ccb3-key/, assert_raises(TypeError) { Adapter.keyring = "1=ccb3-key1secret" }.message)
  end

  def test_the_contexts_of_rails
    users = people
    user = users.create!(email: "ann", ssn: "1")
    assert_equal stored(:ssn), [user.ciphertext_for(:ssn)]
    Encryption.without_encryption do
      assert_equal stored(:ssn), users.where(email: stored(:email)).pluck(:ssn)
    end
    Encryption.protecting_encrypted_data { assert_equal stored(:ssn), users.where(email: "ann").pluck(:ssn) }
    user.decrypt
    assert_equal ["1"], stored(:ssn)
    Encryption.with_encryption_context(encryptor: Encryptor.new(NEW)) { users.update_all(ssn: "2") }
    assert_equal ["2"], NEW.open_token_many(stored(:ssn))
  end

  def test_inspect_and_logs_show_no_value
    ActiveRecord::Base.logger = Logger.new(log = StringIO.new)
    users = people
    users.create!(email: "ann@example", ssn: "my secret")
    user = users.find_by(email: "ann@example")
    assert_match(/email: \[FILTERED\].*ssn: \[FILTERED\]/, user.inspect)
    assert_match(/INSERT.*SELECT/m, log.string)
    refute_match(/ann@example|my secret/, log.string + capture_io { pp user }.first)
  ensure
    ActiveRecord::Base.logger = nil
  end

  def test_dumps_hold_no_key_and_load_again
    users = people(:Person, encryptor: Encryptor.new(-> { OLD }), previous: { key: "rails password" })
    user = users.create!(ssn: "1").tap { _1.ssn = "2" }
    dumps = [Marshal.dump(user), user.to_yaml, capture_io { pp users.attribute_types }.first,
             Encryptor.new(OLD).inspect]
    dumps.product([KEY, KEY.inspect[1..-2], "rails password"]) { |dump, key| refute_includes dump.b, key }
    [Marshal.load(Marshal.dump(user)), YAML.unsafe_load(user.to_yaml)].each do |copy|
      assert_equal %w[1 2], copy.ssn_change
    end
  end

  # This is what Rails does for `encrypt_fixtures = true`.
  def test_fixtures
    ActiveRecord::Fixture.prepend(Encryption::EncryptedFixtures)
    users = model(:Person) { encrypts :email, :photo, deterministic: true }
    Dir.mktmpdir do |directory|
      File.write("#{directory}/people.yml", "ann:\n  email: ann\n  photo: !binary /wA=\n")
      ActiveRecord::FixtureSet.create_fixtures(directory, "people")
    end
    assert_equal "\xFF\0".b, users.find_by(email: "ann").photo
  end
end
