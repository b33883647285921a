# frozen_string_literal: true

require_relative "rails_helper"
require "json"

class DjangoTest < RailsCase
  SCRIPT = <<~PYTHON
    import json, sys
    import django
    from django.conf import settings

    request = json.load(sys.stdin)
    settings.configure(DATABASES={"default": request["database"]}, CHACHA20BLAKE3_KEYS=request["keys"])
    django.setup()

    from django.db import models
    from chacha20blake3.django import EncryptedJSONField, EncryptedTextField

    class Person(models.Model):
        email = EncryptedTextField(deterministic=True)
        ssn = EncryptedTextField(aad="people.ssn", null=True)
        note = EncryptedJSONField(null=True)

        class Meta:
            app_label = "shared"
            db_table = "people"

    Person.objects.create(email="ève", ssn="3", note={"by": "Django"})
    found = Person.objects.filter(email__in=request["emails"]).order_by("id")
    print(json.dumps(list(found.values_list("email", "ssn", "note"))))
  PYTHON

  def test_django_searches_a_table_that_rails_wrote
    users = model do
      attribute :note, :json
      encrypts :note
      encrypts :email, deterministic: true
      encrypts :ssn, encryptor: Encryptor.new(aad: "people.ssn")
    end
    users.create!(email: "zoë", ssn: "1", note: { "城" => [1] })
    rotate
    users.create!([{ email: "東京" }, { email: "bob" }])
    assert_equal [["zoë", "1", { "城" => [1] }], ["東京", nil, nil]], django(%w[zoë 東京 nobody])
    assert_equal [["3", { "by" => "Django" }]], users.where(email: "ève").pluck(:ssn, :note)
  end

  private

  def django(emails)
    keys = "2=#{ChaCha20Blake3.encode_key(KEY.reverse)}, 1=#{ChaCha20Blake3.encode_key(KEY)}"
    database = { ENGINE: "django.db.backends.#{POSTGRESQL ? 'postgresql' : 'sqlite3'}",
                 NAME: connection.pool.db_config.database || ENV.fetch("PGDATABASE") }
    output, errors, status = Open3.capture3("python", "-c", SCRIPT,
                                            stdin_data: { database:, keys:, emails: }.to_json)
    assert_predicate status, :success?, errors
    JSON.parse(output)
  end
end
