"""A filter finds the right rows or raises, no statement stores plaintext, and `reseal`."""

import pytest
import sqlalchemy as sa
from column_support import BOTH, FERNET, NEW, OLD, fernet, opened, token
from sqlalchemy import bindparam, func, insert, select, update
from sqlalchemy.dialects import mysql, postgresql, sqlite
from sqlalchemy.exc import ArgumentError, CompileError, InvalidRequestError
from sqlalchemy.ext.mutable import MutableDict
from sqlalchemy.orm import (
    DeclarativeBase,
    Session,
    aliased,
    joinedload,
    mapped_column,
    relationship,
    with_loader_criteria,
)
from test_sqlalchemy_type import create, run

from chacha20blake3 import Keyring
from chacha20blake3.sqlalchemy import Collision, Encrypted, reseal

rings = []


def ring():
    return rings[-1]


def use(keys):
    rings[:] = [Keyring.parse(keys)]


class Base(DeclarativeBase):
    pass


class User(Base):
    __tablename__ = "users"
    id = mapped_column(sa.Integer, primary_key=True)
    name = mapped_column(sa.Text)
    email = mapped_column(
        "mail", Encrypted(sa.Text, ring, deterministic=True, aad="e"), unique=True
    )
    phone = mapped_column(Encrypted(sa.Text, ring, deterministic=True, aad="p"))
    notes = mapped_column(Encrypted(sa.Text, ring))
    old_notes = mapped_column(Encrypted(sa.Text, ring))
    chart = mapped_column(MutableDict.as_mutable(Encrypted(sa.JSON, ring)))
    edited = mapped_column(sa.Boolean, default=False, onupdate=True)
    visits = relationship("Visit")


class Visit(Base):
    __tablename__ = "visits"
    user_id = mapped_column(sa.ForeignKey(User.id), primary_key=True)
    day = mapped_column(sa.Integer, primary_key=True)
    code = mapped_column(Encrypted(sa.Text, ring, deterministic=True))


users = User.__table__
names = select(User.name).order_by(User.name)


@pytest.fixture
def session(engine):
    """Ann is under the old key, and the others under the new."""
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        use(OLD)
        visits = [Visit(day=day, code="x") for day in range(3)]
        session.add(User(name="ann", email="a", phone="1", notes="n", chart={}, visits=visits))
        session.commit()
        use(BOTH)
        session.add_all([User(name="bob", email="b"), User(name="nil")])
        session.commit()
        yield session


def test_searches_find_rows_under_every_key(session):
    other = aliased(User)
    for condition, expected in [
        (User.email == "a", "ann"),
        (User.email == "b", "bob"),
        (User.email == "A", ""),
        (User.phone == "1", "ann"),
        (User.email != "a", "bob"),
        (~(User.email == "b"), "ann"),
        (~(User.email != "b"), "bob"),
        (User.email.in_(["a", "b", "c", None]), "ann bob"),
        (User.email.in_([]), ""),
        (User.email.not_in(["a"]), "bob"),
        (User.email.not_in([]), "ann bob nil"),
        ((User.email == "a") | (User.email == "b") & (User.name == "nil"), "ann"),
        (User.email == None, "nil"),  # noqa: E711
        (User.notes.is_not(None), "ann"),
        (User.email == sa.literal("a"), "ann"),
        (User.phone == sa.literal("1"), "ann"),
        (User.visits.any(code="x"), "ann"),
        (select(Visit.code).where(Visit.user_id == User.id).exists(), "ann"),
        (User.id.in_(select(other.id).where(other.email == "b")), "bob"),
    ]:
        assert session.scalars(names.where(condition)).all() == expected.split(), str(condition)


def test_other_ways_to_read(session):
    ann = session.query(User).options(joinedload(User.visits)).filter_by(email="a").first()
    assert (ann.notes, ann.visits[0].code) == ("n", "x")
    assert session.query(User).count() == 3
    assert session.scalar(select(func.count(User.email))) == 2
    assert session.scalar(select(func.count()).where(User.email == "a")) == 1
    inner = select(User.email.label("address")).subquery()
    assert session.scalar(select(inner).where(inner.c.address == "a")) == "a"
    only_bob = with_loader_criteria(User, User.email == "b")
    assert session.scalars(names.options(only_bob)).all() == ["bob"]
    assert users.c.notes in [users.c.id, users.c.notes]


def test_rows_that_a_key_tells_apart_can_be_grouped(session):
    other = aliased(User)
    code = select(Visit.code).where(Visit.user_id == User.id).limit(1).scalar_subquery()
    for query in [
        session.query(User).outerjoin(Visit).distinct(),
        session.query(User, code).distinct(),
        session.query(other.id, other.email.label("e")).distinct(),
        session.query(User).options(joinedload(User.visits)).distinct().limit(5),
        session.query(User, func.count(Visit.day)).outerjoin(Visit).group_by(User),
        session.query(User).union(session.query(User)).distinct(),
        session.query(User.email).union_all(session.query(User.email).filter_by(name="eve")),
    ]:
        assert len(query.all()) == query.count() == 3


def test_an_error_quotes_no_plain_parameter(session):
    session.add(User(email="secret", notes=7))
    with pytest.raises(sa.exc.StatementError, match="takes str") as caught:
        session.flush()
    assert "secret" not in str(caught.value)
    session.rollback()
    with pytest.raises(sa.exc.StatementError, match="'shown'"):
        session.execute(sa.text("SELECT :a, :b"), {"a": "shown"})


def test_a_cached_statement_follows_the_keys(session):
    by_value, by_name = (names.where(User.email == each) for each in ("a", bindparam("e")))
    for keys, expected in (OLD, ["ann"]), (NEW, []), (BOTH, ["ann"]):
        use(keys)
        assert session.scalars(by_value).all() == expected
        assert session.scalars(by_name, {"e": "a"}).all() == expected
    result = session.connection().execute(names.where(User.email == "b"))
    assert (result.scalars().all(), result.context.cache_hit.name) == (["bob"], "CACHE_HIT")


def test_the_cache_tells_types_apart(session):
    for aad in b"one", b"two":
        sealed = sa.literal("v", Encrypted(sa.Text, ring, aad=aad))
        stored = session.scalar(select(sa.type_coerce(sealed.label("x"), sa.Text)))
        assert opened(stored, BOTH, aad) == b"v"


def test_values_that_come_later(session):
    def by_lambda(email):
        return sa.lambda_stmt(lambda: select(User.name).where(User.email == email))

    def by_lambda_list(emails):
        return sa.lambda_stmt(lambda: select(User.name).where(User.email.in_(emails)))

    assert [session.scalar(by_lambda(email)) for email in "abc"] == ["ann", "bob", None]
    assert [session.scalar(by_lambda_list([email])) for email in "abc"] == ["ann", "bob", None]
    among = names.where(User.email.in_(bindparam("all", expanding=True)))
    for emails, expected in (["a", "b"], ["ann", "bob"]), ([], []):
        assert session.scalars(among, {"all": emails}).all() == expected
    assert session.scalar(names.where(User.email == bindparam("e")).params(e="b")) == "bob"
    change = users.update().where(users.c.mail == bindparam("e")).values(notes=bindparam("n"))
    session.execute(change, [{"e": "a", "n": "1"}, {"e": "b", "n": "2"}])
    assert session.scalars(select(User.notes).order_by(User.name)).all() == ["1", "2", None]
    with pytest.raises(CompileError, match="not with bindparam"):
        change.compile(dialect=mysql.dialect())


def test_searches_use_the_index(session):
    is_sqlite = session.bind.name == "sqlite"
    if not is_sqlite:
        session.execute(sa.text("SET LOCAL enable_seqscan = off"))
    for value in "a", sa.literal("a"):
        query = select(User.name).where(User.email == value, User.name != "")
        text = query.compile(session.bind, compile_kwargs={"literal_binds": True})
        explain = f"EXPLAIN {'QUERY PLAN' * is_sqlite} {text}"
        plan = str(session.connection().exec_driver_sql(explain).all())
        assert ("SEARCH users USING INDEX" if is_sqlite else "Index Cond") in plan


def test_what_cannot_work_on_tokens_raises(session):
    migrating = sa.column("v", Encrypted(sa.Text, ring, deterministic=True, read_fernet=FERNET))
    for build in [
        lambda: names.where(User.notes == "n"),
        lambda: names.where(User.notes),
        lambda: names.group_by(User.name).having(User.notes),
        lambda: select(users.join(Visit.__table__, users.c.notes)),
        lambda: names.order_by("phone"),
        lambda: sa.delete(User).where(User.notes),
        lambda: names.where(User.notes.in_(["n"])),
        lambda: names.where(migrating == "a"),
        lambda: names.where(User.email.like("a%")),
        lambda: names.where(User.email > "a"),
        lambda: names.where(User.email.between("a", "b")),
        lambda: names.where(User.email.is_("a")),
        lambda: names.where(User.email.is_distinct_from("a")),
        lambda: names.where(User.email.op("~")("a")),
        lambda: names.where("x" + User.email == "xa"),
        lambda: names.where(User.chart["a"] == 1),
        lambda: names.where(User.email == User.name),
        lambda: names.where(User.name == User.email),
        lambda: names.where(User.email == User.phone),
        lambda: names.where(User.email == func.lower("A")),
        lambda: names.where(User.email.in_([User.name])),
        lambda: names.where(User.email.in_(select(User.name))),
        lambda: names.where(User.name.in_(select(User.email))),
        lambda: names.where(User.name.in_([User.email])),
        lambda: names.where(func.lower(User.email) == "a"),
        lambda: names.where(sa.cast(User.email, sa.Text) == "a"),
        lambda: names.where(sa.tuple_(User.name, User.email).in_([("ann", "a")])),
        lambda: names.where(User.visits.any(func.length(Visit.code) == 1)),
        lambda: names.options(with_loader_criteria(User, func.lower(User.email) == "a")),
        lambda: names.where((User.email == bindparam("x", "a")) | (User.phone == bindparam("x"))),
        lambda: select(func.max(User.email)),
        lambda: select(func.count(sa.distinct(User.notes))),
        lambda: select(User).order_by(User.email),
        lambda: select(User).order_by(sa.desc(User.email)),
        lambda: select(User).order_by("phone"),
        lambda: select(User).order_by(sa.desc("phone")),
        lambda: select(User).order_by(sa.nulls_last(sa.desc("phone"))),
        lambda: select(User).order_by(User.phone.label("p")),
        lambda: sa.delete(User).where(func.lower(User.email) != "a"),
        lambda: select(User.email).distinct(),
        lambda: select(User.id, Visit.code).join(Visit).distinct(),
        lambda: select(func.count()).select_from(
            select(User.phone.label("p")).distinct().subquery()
        ),
        lambda: select(func.count()).select_from(User).group_by(User.email),
        lambda: select(User.phone.label("p"), func.count()).group_by("p"),
        lambda: sa.union(select(User.email), select(User.email)),
        lambda: sa.union_all(select(User.name), select(User.email)),
        lambda: sa.intersect(select(User.name), select(User.email)),
    ]:
        with pytest.raises(InvalidRequestError, match=r"is encrypted|cannot be searched"):
            session.execute(build(), {"x": "a"} if "x" in build.__code__.co_consts else None)


def upsert(session, **values):
    dialect = {"sqlite": sqlite, "postgresql": postgresql}[session.bind.name]
    statement = dialect.insert(users).values(mail="b", notes="upserted")
    values = values or {"notes": statement.excluded.notes}
    return statement.on_conflict_do_update(index_elements=["mail"], set_=values)


def test_every_way_to_write_seals(session):
    bob = session.scalars(select(User).filter_by(email="b")).one()
    session.execute(update(User).where(User.email == "b").values(notes="updated"))
    assert bob.notes == "updated"
    for statement, parameters, expected in [
        (upsert(session), None, "upserted"),
        (upsert(session, notes="set"), None, "set"),
        (update(User), [{"id": bob.id, "notes": "bulk"}], "bulk"),
        (update(User).values(old_notes=User.notes, notes=sa.null()), None, None),
        (update(User).values(notes=User.old_notes), None, "bulk"),
    ]:
        session.execute(statement, parameters)
        assert session.scalar(select(User.notes).filter_by(email="b")) == expected
    added = session.scalars(insert(User).returning(User), [{"email": "c"}, {"email": "d"}])
    assert sorted(user.email for user in added) == ["c", "d"]
    session.execute(insert(User).values([{"email": "e"}, {"email": "f"}]))
    assert session.query(User).filter(User.email.in_(list("cdef"))).count() == 4


def test_an_engine_with_options_is_checked_too(session, engine):
    with pytest.raises(InvalidRequestError, match="is encrypted"):
        run(engine.execution_options(logging_token="t"), users.update().values(notes=users.c.name))


def test_a_change_inside_mutable_json_is_saved(session):
    ann = session.scalars(select(User).filter_by(email="a")).one()
    ann.chart["a"] = 1
    session.commit()
    assert ann.chart == {"a": 1}


def test_an_assigned_expression_raises(session):
    for value in [
        User.name,
        User.phone,
        sa.literal("plain"),
        func.lower("PLAIN"),
        sa.text("'plain'"),
        sa.literal_column("'plain'"),
        sa.cast(User.name, User.notes.type),
        sa.type_coerce(User.name, User.notes.type),
        sa.case((User.id > 0, "plain")),
        select(User.name).limit(1).scalar_subquery(),
    ]:
        for statement in [
            update(User).values(notes=value),
            update(User).values(email=value),
            users.update().ordered_values(("notes", value)),
            insert(User).values(email=value).returning(User),
            insert(User).values([{"email": "x"}, {"email": value}]),
            users.insert().from_select(["notes"], select(value)),
            upsert(session, notes=value),
            select(users.update().values(notes=value).returning(users.c.id).cte()),
        ]:
            with pytest.raises(InvalidRequestError, match="is encrypted"):
                session.execute(statement)
    with pytest.raises(InvalidRequestError, match="is encrypted"):
        session.execute(users.update().values(name=users.c.notes))
    shared = users.update().values(name=bindparam("x"), notes=bindparam("x"))
    with pytest.raises(InvalidRequestError, match="its own name"):
        session.execute(shared, {"x": "plain"})
    session.scalars(select(User)).first().notes = func.lower("PLAIN")
    with pytest.raises(InvalidRequestError, match="is encrypted"):
        session.flush()


def test_reseal_can_be_stopped_and_run_again(session, engine):
    def stop(report):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reseal(engine, Visit, batch_size=1, progress=stop)
    seen = []
    report = reseal(engine, Visit, batch_size=2, progress=lambda report: seen.append(report.rows))
    assert (seen, report.resealed, report.complete) == ([2, 3], 2, True)
    assert reseal(engine, users).resealed == 4
    use(NEW)
    ann = session.scalars(select(User).filter_by(email="a")).one()
    assert (ann.notes, ann.edited, [visit.code for visit in ann.visits]) == ("n", False, ["x"] * 3)


def test_reseal_keeps_a_concurrent_write(engine):
    def overtaking_ring():
        run(engine, sa.text("UPDATE t SET v = :v"), {"v": token(b"newer")})
        return Keyring.parse(BOTH)

    table = create(engine, Encrypted(sa.Text, overtaking_ring), token(b"older"))
    report = reseal(engine, table)
    assert (report.resealed, report.overtaken, report.complete) == (0, 1, False)
    assert opened(*run(engine, sa.text("SELECT v FROM t"))) == b"newer"


def test_reseal_reports_a_collision_and_does_the_rest(session, engine):
    run(engine, users.insert().values(id=9, mail="a"))
    report = reseal(engine, User)
    assert report.collisions == [Collision("users", "mail", 1, [9])]
    assert (report.resealed, report.complete) == (3, False)


def test_reseal_migrates_older_values_and_leaves_what_it_cannot_read(engine):
    use(NEW)
    options = {"deterministic": True, "read_plaintext": True, "read_fernet": FERNET}
    table = create(engine, Encrypted(sa.Integer, ring, **options))
    rows = [{"v": stored} for stored in ("007", fernet(b"7"), "seven", "ccb3.cut")]
    run(engine, sa.text("INSERT INTO t (v) VALUES (:v)"), rows)
    report = reseal(engine, table)
    assert [each.key for each in report.unreadable] == [3, 4]
    assert "seven" not in repr(report)
    seven = token(b"7", NEW, deterministic=True)
    assert run(engine, sa.text("SELECT v FROM t ORDER BY id")) == [
        seven,
        seven,
        "seven",
        "ccb3.cut",
    ]


def test_reseal_refuses_what_it_cannot_do(engine):
    keyless = sa.Table("k", sa.MetaData(), sa.Column("v", Encrypted(sa.Text, ring)))
    for table, message in (keyless, "primary key"), (create(engine, sa.Text), "no encrypted"):
        with pytest.raises(ArgumentError, match=message):
            reseal(engine, table)
    with Session(engine) as session, pytest.raises(TypeError, match="takes an Engine"):
        reseal(session, User)
