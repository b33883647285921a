# frozen_string_literal: true

require_relative "rails_helper"

# Ann is stored under the old key, Bob under the new one, and the third row is NULL.
class SearchTest < RailsCase
  def setup
    super
    connection.create_table(:teams) { _1.text :owner }
    model(:Team, table: "teams") do
      has_many :people
      has_many :anns, -> { where(email: "ann") }, class_name: "Person"
      has_many :owners, class_name: "Person", primary_key: :owner, foreign_key: :email
      has_many :owned_teams, through: :owners, source: :team
      belongs_to :boss, class_name: "Person", foreign_key: :owner, primary_key: :email
    end
    people(:Person).class_eval do
      belongs_to :team
      alias_attribute :address, :email
      scope :named, -> { where(email: _1) }
    end
    Person.create!(email: "ann", ssn: "1", team: Team.create!(owner: "ann"))
    rotate
    Person.create!([{ email: "bob", ssn: "2" }, {}])
  end

  def test_equality_and_in_however_they_are_written
    { "ann" => 1, "bob" => 2 }.each do |name, id|
      [Person.where(email: name), Person.where("people.email" => name), Person.where(address: name.to_sym),
       Person.where(email: [name, "eve"]), Person.where(email: Set[name]), Person.named(name),
       Person.where(email.eq(name)), Person.where(email.in([name])), Person.where(email.eq_any([name, ""])),
       Person.where(%i[id email] => [[id, name]]), Person.where(id: Person.named(name)),
       Person.named("eve").rewhere(email: name), Person.named("eve").or(Person.named(name)),
       Person.named("eve").merge(Person.named(name)), Person.where.not(email: name).invert_where,
       Person.group(:id).having(email: name), Person.from(Person.named(name), :people),
       Person.with(found: Person.named(name)).from("found AS people")].each do |relation|
        assert_equal [id], relation.ids, relation.to_sql
        assert_equal [id], connection.select_rows(relation.to_sql).map(&:first)
      end
    end
  end

  def test_a_list_longer_than_the_limit_on_binds
    assert_equal [1, 2], Person.named(["ann", *Array.new(33_000, &:to_s), "bob"]).order(:id).ids
  end

  def test_polymorphic_associations_still_load
    Team.belongs_to :leader, polymorphic: true, foreign_key: :id, foreign_type: :owner
    assert_equal "bob", Team.new(id: 2, owner: "Person").leader.email
  end

  def test_negation_and_null
    assert_equal [2], Person.where.not(email: "ann").ids
    assert_equal [2], Person.where(email.not_eq("ann")).ids
    assert_equal [2], Person.where(email.not_in(["ann"])).ids
    assert_empty Person.where.not(email: %w[ann bob]).ids
    assert_equal [1, 3], Person.where(email: ["ann", nil]).ids.sort
    assert_equal [3], Person.where(email: nil, ssn: nil).ids
    assert_equal [1, 2], Person.where.not(ssn: nil).ids.sort
    assert_empty Person.where(email: []).ids
    assert_equal 2, Person.count(:ssn)
  end

  def test_finders_follow_a_change_of_keys
    2.times { assert_equal [1, 2, nil], %w[ann bob eve].map { Person.find_by(email: _1)&.id } }
    assert_equal [1, 1, 1], [Person.find_by!(address: "ann"), Person.find_by_email("ann"),
                             Person.find_sole_by(email: "ann")].map(&:id)
    assert Person.exists?(email: "ann")
    Adapter.keyring = NEW
    assert_nil Person.find_by(email: "ann")
  end

  def test_creating_from_a_search
    assert_equal 1, Person.find_or_create_by!(email: "ann").id
    assert_equal "eve", Person.find_or_create_by!(email: "eve").reload.email
    assert_equal "joe", Person.named("joe").first_or_create!.reload.email
  end

  def test_joins_and_associations
    [Team.joins(:people).where(people: { email: "ann" }), Team.joins(:people).merge(Person.named("ann")),
     Team.joins(:anns), Team.eager_load(:people).where(people: { email: "ann" }),
     Team.joins(:people, :anns)].each { assert_equal [1], _1.map(&:id) }
    [Team.first, Team.preload(:anns, :owners, :boss, :owned_teams).first].each do |team|
      assert_equal [1, 1, 1, 1], [*team.anns, *team.owners, team.boss, *team.owned_teams].map(&:id)
    end
    assert_equal ["ann"], Team.joins(:people).pluck("people.email")
  end

  def test_bulk_changes
    assert_equal 1, Person.named("ann").update_all(ssn: "9")
    Person.insert_all([{ id: 7, email: "eve", ssn: "7" }])
    assert_equal %w[9 7], Person.named(%w[ann eve]).order(:id).pluck(:ssn)
    assert_equal 2, Person.named(%w[ann bob]).delete_all
  end

  def test_upserts_meet_rows_under_an_older_key
    connection.add_index(:people, :email, unique: true)
    connection.add_index(:people, :ssn, unique: true)
    Person.upsert_all([{ email: "ann", ssn: "8" }], unique_by: :email)
    assert_equal [[1, "8"]], Person.named("ann").pluck(:id, :ssn)
    Adapter.keyring = Keyring.new({ 2 => KEY.reverse, 3 => KEY }, current: 3)
    Person.named("bob").insert_all([{ ssn: "9" }])
    assert_equal [[2, "2"]], Person.named("bob").pluck(:id, :ssn)
    assert_raises(Adapter::FilterError) { Person.upsert_all([{ ssn: "2" }], unique_by: :ssn) }
  end

  def test_uniqueness_validation
    [{}, { case_sensitive: true }, { case_sensitive: false }, { scope: :note }].each do |options|
      users = model(:"User#{@constants.size}") do
        encrypts :email, deterministic: true, downcase: true
        validates :email, uniqueness: options.presence || true
      end
      assert_equal [false, false, true], %w[ANN bob eve].map { users.new(email: _1).valid? }
      assert_predicate users.first, :valid?
    end
  end

  def test_types_around_ours_apply_to_searches
    Adapter.keyring = OLD
    users = model do
      encrypts :email, :note, :ssn, deterministic: true
      normalizes :email, with: -> { _1.strip.presence }
      enum :note, { good: "g", bad: "b" }
      serialize :ssn, coder: JSON
    end
    id = users.create!(email: " eve ", note: :bad, ssn: { "a" => 1 }).id
    rotate
    assert_equal [id], users.bad.where(email: "eve  ", ssn: { "a" => 1 }).ids
    assert_equal [3], users.where(email: " ").ids
  end

  def test_any_other_use_raises
    ssn = Person.arel_table[:ssn]
    [{ email: "a".."c" }, { email: "a".. }, { email: ["ann", ..."c"] }, { ssn: "1" }, { ssn: %w[1 2] },
     { email: Team.select(:owner) }, { note: Person.select(:email) }, ssn.not_eq("1"), ssn.in(["1"]),
     email.matches("a%"), email.does_not_match("a%"), email.matches_regexp("a"), email.gt("a"),
     email.lteq("a"), email.lower.eq("ann"), email.eq(ssn), email.eq(Arel.sql("'ann'")),
     email.is_distinct_from("ann"),
     email.concat(ssn).eq("ann1"), email.when("ann").then(1).eq(1)].each do |filter|
      assert_raises(Adapter::FilterError, filter.inspect[0, 80]) { Person.where(filter).load }
    end
    [-> { Person.find_by(ssn: "1") }, -> { Person.where.not(ssn: "1").delete_all },
     -> { Person.maximum(:email) }, -> { Person.order(:email).load }, -> { Person.order(ssn: :desc).load },
     -> { Person.in_order_of(:email, %w[ann]).load }, -> { Person.update_counters(1, ssn: 1) },
     -> { Team.joins(:owners).load },
     -> { Team.joins(:people).where(people: { ssn: "1" }).load }].each do |query|
      assert_raises(Adapter::FilterError, query.inspect, &query)
    end
    assert_equal [2, 1], Person.in_order_of(:id, [2, 1]).ids
  end

  private

  def email = Person.arel_table[:email]
end
