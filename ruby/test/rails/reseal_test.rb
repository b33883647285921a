# frozen_string_literal: true

require_relative "rails_helper"

class ResealTest < RailsCase
  def setup
    super
    people.insert_all(Array.new(5) { { email: "user#{_1}", ssn: (_1.to_s if _1.positive?) } })
    rotate
  end

  def test_it_reseals_in_batches_and_changes_nothing_else
    users = people
    users.class_eval { default_scope { where(id: 1) } }
    progress = []
    report = Adapter.reseal(users, batch_size: 2) { progress << [_1.checked, _1.total] }
    assert_equal [[[2, 5], [4, 5], [5, 5]], 5], [progress, report.resealed]
    assert_equal [0] * 5, stored(:lock_version)
    Adapter.keyring = NEW
    assert_equal Array.new(5) { "user#{_1}" }, people.order(:id).pluck(:email)
    assert_equal [nil, *"1".."4"], people.order(:id).pluck(:ssn)
  end

  def test_it_can_be_stopped_and_run_again
    assert_raises(Interrupt) { Adapter.reseal(people, batch_size: 2) { raise Interrupt } }
    assert_equal [1, 2, 0], [people.where(id: 5), people, people].map { Adapter.reseal(_1).resealed }
  end

  # A process that still seals with the old key writes between the reading of a batch and its rewriting.
  def test_it_keeps_a_concurrent_write
    write = lambda do
      raw.where(id: 2).update_all(ssn: OLD.seal_token("changed"))
      raw.where(id: 3).update_all(ssn: nil)
      raw.delete(4)
    end
    after_reading(write) { people.cache { Adapter.reseal(people) } }
    Adapter.keyring = NEW
    assert_equal [[nil, "user0"], %w[changed user1], [nil, "user2"], %w[4 user4]],
                 people.order(:id).pluck(:ssn, :email)
  end

  def test_it_reports_collisions_and_bad_values_and_does_the_rest
    connection.add_index(:people, %i[email lock_version], unique: true)
    people.create!([{ email: "user1" }, { email: "user1", lock_version: 9 }])
    raw.where(id: 3).update_all(ssn: "plain")
    before = stored(:email)
    error = raw.transaction { assert_raises(Adapter::ResealError) { Adapter.reseal(people) } }
    assert_equal [{ 2 => [6] }, [3], 3], error.report.then { [_1.collisions, _1.failures.keys, _1.resealed] }
    assert_match(/row 2 collides under a unique index with \[6\]\nrow 3: .*#ssn does not open/, error.message)
    assert_equal before[1, 2], stored(:email)[1, 2]
  end

  def test_a_composite_primary_key
    connection.create_table(:seats, primary_key: %i[hall seat]) do |t|
      t.integer :hall
      t.text :seat, :guest
    end
    seats = model(table: "seats") { encrypts :guest, support_unencrypted_data: true }
    connection.execute("INSERT INTO seats VALUES (1, 'a', 'ann'), (1, 'b', 'bob'), (2, 'a', 'eve')")
    assert_equal 3, Adapter.reseal(seats, batch_size: 2).resealed
    assert_equal %w[ann bob eve], NEW.open_token_many(model(table: "seats").order(:hall, :seat).pluck(:guest))
  end

  def test_bad_arguments
    assert_match(/no attributes/, argument_error { Adapter.reseal(raw) })
    assert_match(/batch_size/, argument_error { Adapter.reseal(people, batch_size: 0) })
  end

  def test_the_rake_task
    script = <<~RUBY
      require "rake"
      ChaCha20Blake3::ActiveRecord.keyring = ChaCha20Blake3::Keyring.new({ 1 => "k" * 32 }, current: 1)
      ActiveRecord::Schema.define { create_table(:notes) { _1.text :body, :title, :type } }
      class Note < ApplicationRecord; encrypts :body, support_unencrypted_data: true; end
      class Memo < Note; end
      class Letter < Note; encrypts :title; end
      Note.lease_connection.execute("INSERT INTO notes (body, title, type) VALUES ('a', 'b', 'Letter')")
      Rake::Task.define_task(:environment)
      load "chacha20blake3/active_record/tasks.rb"
      $stdout.sync = true
      begin
        Rake::Task["chacha20blake3:reseal"].invoke
      rescue SystemExit => e
        puts "status \#{e.status}"
      end
    RUBY
    output = run_ruby("-r", File.join(__dir__, "database"), "-e", script)
    assert_match(/^Note: 1 of 1 rows checked, 1 resealed, 0 left$/, output)
    assert_match(/^row 1: Letter#title does not open.*\nstatus 1\n\z/, output)
    refute_match(/Memo/, output)
  end

  private

  def after_reading(write, &)
    pending = [write]
    listener = ->(*, event) { pending.shift&.call if event[:sql].start_with?("UPDATE") }
    ActiveSupport::Notifications.subscribed(listener, "sql.active_record", &)
    assert_empty pending
  end
end
