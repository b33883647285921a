# frozen_string_literal: true

require_relative "rails_helper"

# Ann is stored twice, under different keys. A team's email is plain.
class StatementTest < RailsCase
  JOIN = "JOIN people p ON p.team_id = teams.id"

  def setup
    super
    connection.create_table(:teams) { _1.text :email, :name }
    model(:Team, table: "teams") { has_many :people }
    people(:Person).belongs_to :team
    team = Team.create!(email: "t")
    Person.create!(email: "ann", ssn: "1", note: "email", team:)
    rotate
    Person.create!(email: "ann", ssn: "1", team:)
  end

  def test_a_string_of_sql_cannot_use_the_column
    [["email = ?", "ann"], ["email = :e", { e: "ann" }], ["email = '%s'", "ann"], "lower(email) = 'ann'",
     %("people"."email" LIKE 'a%'), "id > 0 AND ssn <> ''", "ssn IS NULL OR ssn = ''",
     "id IN (SELECT x.id FROM people AS x WHERE x.ssn = '1')"].each do |sql|
      assert_refused Person.where(sql), Person.where.not(sql), Person.where(id: 9).or(Person.where(sql)),
                     Person.group(:id).having(sql), -> { Person.where(sql).delete_all }
    end
    assert_refused Person.select("length(ssn)"), Team.joins(:people).where("ssn = '1'"),
                   Team.joins(JOIN).where("p.email = 'ann'"), Team.joins("#{JOIN} AND p.ssn = '1'"),
                   Team.where("id IN (SELECT team_id FROM people WHERE email = 'ann')")
  end

  def test_other_strings_of_sql_still_work
    [["note = :email", { email: "email" }], "note = 'email' /* ssn */", "note > '' AND ssn IS NOT NULL",
     "id IN (SELECT id FROM teams WHERE email = 't')"].each { assert_equal [1], Person.where(_1).ids }
    assert_equal 2, Person.joins(:team).where("teams.email = ?", "t").order("teams.email").count
    assert_equal 1, Team.where("email = 't'").count
    assert_equal [%w[ann 1]] * 2, Person.pluck("email, people.ssn")
    assert_equal [2], Person.pluck(Arel.sql("COUNT(ssn)"))
    assert_equal(2, Encryption.without_encryption { Person.where("email LIKE 'ccb3.%'").count })
  end

  def test_a_table_without_its_model
    assert_refused Team.joins(JOIN).where(p: { email: "ann" }),
                   Team.joins(JOIN).where(p: { email: %w[ann bob] }),
                   Person.from(Person.all, :found).select("found.*").where(found: { email: "ann" }),
                   Team.with(a: Person.all).joins("JOIN a ON a.team_id = teams.id").where(a: { ssn: "1" }),
                   Person.where(Arel::Table.new(:people)[:email].eq("ann"))
    assert_equal 2, Team.joins(JOIN).where.not(p: { email: nil }).count
  end

  def test_no_order
    assert_refused Person.order("email DESC"), Person.order("id, people.ssn"), Person.order(column(:ssn)),
                   Team.joins(:people).order(:ssn)
  end

  def test_groups_and_distinct_need_the_primary_key
    assert_refused Person.group(:email), Person.group("team_id, ssn"), Person.select(:email).distinct,
                   Person.select("DISTINCT team_id, email"), -> { Person.group(:ssn).count },
                   -> { Person.distinct.pluck(:email) }, -> { Person.distinct.count(:ssn) },
                   Team.joins(:people).select("teams.id, people.email").distinct,
                   -> { Person.select(:email).arel.intersect(Person.select(:email).arel).to_sql }
    [Person.distinct, Person.distinct.select(:id, :email), Person.group(:id, :email),
     Person.group("people.id, people.email"), Person.eager_load(:team).distinct].each do |people|
      assert_equal %w[ann ann], people.map(&:email)
    end
    assert_equal ["t"], Team.joins(:people).distinct.pluck(:email)
  end

  def test_sql_cannot_write_the_column_or_copy_it
    before = stored(:ssn)
    [{ ssn: column(:note) }, { ssn: Arel.sql("'2'") }, { ssn: Arel::Nodes.build_quoted("2") },
     { ssn: column(:email) }, { note: column(:ssn) }, { note: Arel.sql("ssn") }, ["ssn = ?", "2"],
     "note = ssn"].each { |change| assert_refused -> { Person.update_all(change) } }
    assert_refused -> { Person.insert_all([{ ssn: Arel.sql("'2'") }]) },
                   -> { upsert("ssn = excluded.note") }, -> { upsert("note = excluded.ssn") }
    assert_equal before, stored(:ssn)
    upsert("ssn = excluded.ssn, note = excluded.note")
    Person.where(id: 2).update_all("ssn = NULL")
    assert_equal ["2", nil], Person.order(:id).pluck(:ssn)
  end

  private

  def column(name) = Person.arel_table[name]

  def upsert(sql) = Person.upsert_all([{ id: 1, ssn: "2", note: "n" }], on_duplicate: Arel.sql(sql))

  def assert_refused(*queries)
    queries.each_with_index do |query, index|
      assert_raises(Adapter::FilterError, "query #{index}") { query.is_a?(Proc) ? query.call : query.load }
    end
  end
end
