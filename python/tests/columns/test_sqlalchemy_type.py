"""Values, definitions, keys, pickles and Alembic."""

import copy
import enum
import functools
import pickle
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata, produce_migrations, render_python_code
from alembic.migration import MigrationContext
from alembic.operations import Operations
from column_support import DAMAGED, FERNET, OLD, TEXTS, fernet, opened
from sqlalchemy.dialects import postgresql
from sqlalchemy.exc import ArgumentError, InvalidRequestError, StatementError

from chacha20blake3 import DecryptionError, Keyring
from chacha20blake3.sqlalchemy import Encrypted

RING = Keyring.parse(OLD)
ID = UUID(int=0xABC)


class Colour(enum.Enum):
    RED = 1


class Lowered(sa.TypeDecorator):
    impl = sa.String
    cache_ok = True

    def process_bind_param(self, value, dialect):
        return value and value.lower()

    def process_result_value(self, value, dialect):
        return value and value.title()


@functools.cache
def named_ring():
    return RING


def define(kind, *more, **options):
    key = sa.Column("id", sa.Integer, primary_key=True)
    return sa.Table("t", sa.MetaData(), key, sa.Column("v", kind, **options), *more)


def create(engine, kind, stored=None):
    table = define(kind)
    table.create(engine)
    if stored is not None:
        run(engine, sa.text("INSERT INTO t (v) VALUES (:v)"), {"v": stored})
    return table


def run(engine, statement, parameters=None):
    with engine.begin() as connection:
        result = connection.execute(statement, parameters)
        return result.scalars().all() if result.returns_rows else None


SAMPLES = [
    *((sa.String(3), text, text.encode(), True) for text in TEXTS),
    (sa.LargeBinary, b"\0\xff", b"\0\xff", True),
    (sa.JSON, {"é": [1, None]}, '{"é":[1,null]}'.encode(), False),
    (postgresql.JSONB, "", b'""', False),
    (sa.Boolean, False, b"false", True),
    (sa.BigInteger, -(2**70), b"-1180591620717411303424", True),
    (sa.Float, 0.1, b"0.1", False),
    (sa.Numeric(10, 2), Decimal("1.50"), b"1.50", False),
    (sa.Date, date(2020, 1, 2), b"2020-01-02", True),
    (sa.DateTime, datetime(2020, 1, 2, 3, 4, 5, 6), b"2020-01-02T03:04:05.000006", True),
    (sa.DateTime(True), datetime(2020, 1, 2, tzinfo=UTC), b"2020-01-02T00:00:00+00:00", True),
    (sa.Time, time(3, 4), b"03:04:00", False),
    (sa.Enum(Colour), Colour.RED, b"RED", True),
    (sa.Enum("a", "b"), "b", b"b", True),
    (sa.Uuid, ID, str(ID).encode(), True),
    (sa.Uuid(as_uuid=False), str(ID), str(ID).encode(), True),
    (Lowered, "Ann", b"ann", True),
]


def test_each_type_has_the_same_bytes_on_every_database_and_null_stays_null(engine):
    create(engine, sa.Text)
    for kind, value, data, deterministic in SAMPLES:
        table = define(Encrypted(kind, RING, deterministic=deterministic, aad="t.v"))
        run(engine, table.delete())
        run(engine, table.insert(), [{"v": value}, {"v": None}])
        stored, null = run(engine, sa.text("SELECT v FROM t ORDER BY id"))
        assert (opened(stored, aad=b"t.v"), null) == (data, None)
        loaded, null = run(engine, sa.select(table.c.v).order_by(table.c.id))
        assert (loaded, type(loaded), null) == (value, type(value), None)
        if deterministic:
            assert run(engine, sa.select(table.c.v).where(table.c.v == value)) == [value]


def test_a_moment_is_found_from_another_zone(engine):
    table = create(engine, Encrypted(sa.DateTime(True), RING, deterministic=True))
    moment = datetime(2020, 1, 2, tzinfo=timezone(timedelta(hours=9)))
    run(engine, table.insert().values(v=moment))
    assert run(engine, sa.select(table.c.v).where(table.c.v == moment.astimezone(UTC))) == [moment]


def test_a_value_that_would_not_come_back_is_refused(engine):
    create(engine, sa.Text)
    for kind, value in [
        (sa.String, b"a"),
        (sa.LargeBinary, 3),
        (sa.Integer, 1.5),
        (sa.Boolean, "no"),
        (sa.Date, datetime(2020, 1, 2)),
        (sa.DateTime, "2020-01-02"),
        (sa.Enum("a"), "b"),
        (sa.Uuid, "x"),
        (sa.JSON, float("nan")),
    ]:
        with pytest.raises(StatementError):
            run(engine, define(Encrypted(kind, RING)).insert().values(v=value))
    assert run(engine, sa.text("SELECT v FROM t")) == []


def test_a_value_that_does_not_open_raises_even_in_a_migration(engine):
    table = create(engine, Encrypted(sa.Text, RING, read_plaintext=True, read_fernet=FERNET), "")
    for stored in DAMAGED.values():
        run(engine, sa.text("UPDATE t SET v = :v"), {"v": stored})
        with pytest.raises(DecryptionError):
            run(engine, sa.select(table.c.v))


@pytest.mark.parametrize("stored", ["é", fernet("é".encode())], ids=["plaintext", "fernet"])
def test_older_values_are_read_only_where_asked(engine, stored):
    create(engine, sa.Text, stored)
    asked, other = {"read_plaintext": True}, {"read_fernet": lambda: FERNET}
    if stored != "é":
        asked, other = other, asked
    assert run(engine, sa.select(define(Encrypted(sa.Text, RING, **asked)).c.v)) == ["é"]
    for options in other, {}:
        with pytest.raises(DecryptionError, match=next(iter(asked))):
            run(engine, sa.select(define(Encrypted(sa.Text, RING, **options)).c.v))


def test_plaintext_is_found_while_it_migrates_but_a_token_is_never_searched_as_text(engine):
    table = create(engine, Encrypted(sa.Text, RING, deterministic=True, read_plaintext=True), "a")
    run(engine, table.insert().values(v="a"))
    assert run(engine, sa.select(table.c.id).where(table.c.v == "a").order_by("id")) == [1, 2]
    [stored] = run(engine, sa.select(sa.type_coerce(table.c.v, sa.Text)).where(table.c.id == 2))
    assert run(engine, sa.select(table.c.id).where(table.c.v == stored)) == []


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        *((kind, {}, "cannot wrap") for kind in (sa.Interval, sa.PickleType, sa.ARRAY(sa.Text))),
        *((kind, {"deterministic": True}, "cannot be det") for kind in (sa.JSON, sa.Numeric)),
        *((kind, {"read_plaintext": True}, "cannot use") for kind in (sa.Boolean, sa.Uuid)),
        (sa.Text, {"ring": OLD}, "must be a Keyring, or a function that returns one$"),
        (sa.Text, {"read_fernet": True}, "must be a Fernet"),
    ],
)
def test_types_that_cannot_work_are_refused(kind, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Encrypted(kind, **{"ring": RING, **options})


@pytest.mark.parametrize(
    "options",
    [
        {"primary_key": True},
        {"unique": True},
        {"server_default": ""},
        {"default": sa.func.lower("X")},
        {"onupdate": sa.text("'x'")},
    ],
    ids=lambda options: next(iter(options)),
)
def test_columns_that_cannot_work_are_refused(options):
    with pytest.raises(ArgumentError, match=r"t\.v"):
        define(Encrypted(sa.Text, RING), **options)


def test_constraints_and_indexes_that_cannot_work_are_refused(engine):
    with pytest.raises(ArgumentError, match="cannot be unique"):
        define(Encrypted(sa.Text, RING), sa.UniqueConstraint("id", "v")).create(engine)
    table = create(engine, Encrypted(sa.Text, RING, deterministic=True))
    with pytest.raises(InvalidRequestError, match="is encrypted"):
        sa.Index("lowered", sa.func.lower(table.c.v), unique=True).create(engine)
    with pytest.raises(InvalidRequestError, match="cannot search"):
        sa.Index("some", table.c.v, **{f"{engine.name}_where": table.c.v != ""}).create(engine)


def test_defaults_from_python_are_sealed(engine):
    table = define(Encrypted(sa.Text, RING), default="new", onupdate=lambda: "changed")
    table.create(engine)
    for statement, data in (table.insert(), b"new"), (table.update().values(id=2), b"changed"):
        run(engine, statement)
        assert opened(*run(engine, sa.text("SELECT v FROM t"))) == data


def test_a_pickle_names_a_function_and_never_holds_keys(engine):
    table = create(engine, Encrypted(sa.Text, named_ring, deterministic=True, aad="a"))
    run(engine, table.insert().values(v="a"))
    for same in pickle.loads(pickle.dumps(table)), table.to_metadata(sa.MetaData()):
        assert run(engine, sa.select(same.c.v).where(same.c.v == "a")) == ["a"]
    for keys in (
        {"ring": RING},
        {"ring": functools.partial(Keyring.parse, OLD)},
        {"ring": named_ring, "read_fernet": FERNET},
    ):
        kind = copy.deepcopy(Encrypted(sa.Text, **keys))
        assert OLD[12:] not in repr([kind, vars(kind), kind._static_cache_key])
        with pytest.raises(TypeError, match="to pickle"):
            pickle.dumps(kind)


def test_alembic_writes_a_migration_that_needs_no_key_and_no_import(engine):
    def no_keys():
        raise AssertionError("the keys were read")

    kind = Encrypted(sa.Enum(Colour), no_keys, deterministic=True)
    metadata = define(kind, unique=True).metadata
    with engine.begin() as connection:
        context = MigrationContext.configure(connection)
        steps = produce_migrations(context, metadata).upgrade_ops
        code = render_python_code(steps, migration_context=context)
        assert "sa.Column('v', sa.Text(), nullable=True)" in code
        exec(f"if True:\n    {code}", {"sa": sa, "op": Operations(context)})
        assert compare_metadata(context, metadata) == []


def test_alembic_widens_a_column_that_becomes_encrypted(engine):
    create(engine, sa.String(20))
    metadata = define(Encrypted(sa.String(20), RING, read_plaintext=True)).metadata
    with engine.begin() as connection:
        context = MigrationContext.configure(connection)
        steps = produce_migrations(context, metadata).upgrade_ops
        assert "type_=sa.Text()" in render_python_code(steps, migration_context=context)
