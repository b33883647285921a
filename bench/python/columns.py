"""Loading and inserting 10,000 rows with two encrypted columns, in SQLite in memory.

python bench/python/columns.py | python bench/report.py
"""

import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

import django
import sqlalchemy as sa
from django.conf import settings
from django.db import connection, models
from django.test import override_settings
from encrypted_fields import fields as fernet_fields  # type: ignore[import-untyped]
from sqlalchemy.orm import Session, registry
from sqlalchemy_utils.types.encrypted import encrypted_type  # type: ignore[import-untyped]

from chacha20blake3 import Keyring, encode_key, generate_key
from chacha20blake3.django import EncryptedTextField
from chacha20blake3.sqlalchemy import Encrypted
from harness import Timer, note, prepared, record

ROWS = [
    {"name": f"Person {n}", "email": f"person.{n:05}@example.com", "ssn": f"078-05-{n:04}"}
    for n in range(10_000)
]
KEYS = {
    "Ours, default": f"1={encode_key(generate_key())}",
    "Ours, aegis-256x4": f"1=aegis-256x4:{encode_key(generate_key())}",
}


@dataclass(frozen=True)
class Table:
    insert: Callable[[], object]
    load: Callable[[], Sequence[Any]]
    clear: Callable[[], object]


def django_table(number: int, email: Any, ssn: Any, keys: str = "") -> Table:
    body = {"name": models.TextField(), "email": email, "ssn": ssn, "__module__": __name__}
    body["Meta"] = type("Meta", (), {"app_label": "bench"})
    model: Any = type(f"Person{number}", (models.Model,), body)
    with connection.schema_editor() as editor:
        editor.create_model(model)
    with_keys = override_settings(CHACHA20BLAKE3_KEYS=keys)
    return Table(
        with_keys(lambda: model.objects.bulk_create(model(**row) for row in ROWS)),
        with_keys(lambda: list(model.objects.all())),
        lambda: model.objects.all().delete(),
    )


def django_tables() -> dict[str, Table]:
    settings.configure(
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        SALT_KEY="salt",
        SECRET_KEY="secret",
    )
    django.setup()
    fields: dict[str, tuple[Any, ...]] = {
        name: (EncryptedTextField(deterministic=True), EncryptedTextField(), keys)
        for name, keys in KEYS.items()
    }
    fields["Unencrypted"] = models.TextField(), models.TextField()
    fields["Fernet fields"] = fernet_fields.EncryptedTextField(), fernet_fields.EncryptedTextField()
    return {name: django_table(n, *each) for n, (name, each) in enumerate(fields.items())}


def sqlalchemy_table(email: Any, ssn: Any) -> Table:
    engine, mappers = sa.create_engine("sqlite://"), registry()
    columns: list[Any] = [sa.Column("id", sa.Integer, primary_key=True), sa.Column("name", sa.Text)]
    table = sa.Table(
        "t", mappers.metadata, *columns, sa.Column("email", email), sa.Column("ssn", ssn)
    )
    person = type("Person", (), {})
    mappers.map_imperatively(person, table)
    table.create(engine)

    def write(statement: Any, rows: Any = None) -> None:
        with Session(engine) as session, session.begin():
            session.execute(statement, rows)

    def load() -> Sequence[Any]:
        with Session(engine) as session:
            return session.scalars(sa.select(person)).all()

    return Table(partial(write, sa.insert(person), ROWS), load, partial(write, table.delete()))


def sqlalchemy_tables() -> dict[str, Table]:
    types: dict[str, tuple[Any, Any]] = {}
    for name, keys in KEYS.items():
        ring = Keyring.parse(keys)
        types[name] = Encrypted(sa.Text, ring, deterministic=True), Encrypted(sa.Text, ring)
    types["Unencrypted"] = sa.Text, sa.Text
    # Its searchable engine and its authenticated one.
    peer = partial(encrypted_type.StringEncryptedType, sa.Text, "secret")
    types["sqlalchemy-utils"] = peer(encrypted_type.AesEngine), peer(encrypted_type.AesGcmEngine)
    return {name: sqlalchemy_table(*each) for name, each in types.items()}


def loading(table: Table) -> Timer:
    table.insert()
    if [{name: getattr(each, name) for name in ROWS[0]} for each in table.load()] != ROWS:
        raise AssertionError("the rows came back changed")
    return prepared(gc.collect, table.load)


def compare(framework: str, tables: dict[str, Table]) -> None:
    title = f"{framework}: 10,000 rows with two encrypted columns"
    record(title, 0, {name: loading(each) for name, each in tables.items()}, "Load")
    inserts = {name: prepared(each.clear, each.insert) for name, each in tables.items()}
    record(title, 0, inserts, "Insert")


if __name__ == "__main__":
    packages = "Django", "django-fernet-encrypted-fields", "SQLAlchemy", "sqlalchemy-utils"
    note(", ".join(f"{name} {version(name)}" for name in packages) + ".")
    compare("Django", django_tables())
    compare("SQLAlchemy", sqlalchemy_tables())
